"""The one place that decides whether a path may be written, and how fastsom knows its own files."""

import csv
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from fastsom.files.codebook import TAG
from fastsom.files.esom import SIGNATURE
from fastsom.files.lookup import Lookup
from fastsom.files.messages import FileError
from fastsom.files.reading import read_table
from fastsom.files.results import write_csv
from fastsom.files.roles import result_places

IsOurs = Callable[[Path], bool]


def check_outputs(
    outputs: Mapping[Path, IsOurs], inputs: Iterable[Path | None] = (), force: bool = False
) -> None:
    """Refuses an output that is an input, cannot be made, or would replace someone else's file.

    Each output comes with the test that tells an earlier one of its kind, which `force` waives.
    """
    sources = [path for path in inputs if path]
    for output, is_ours in outputs.items():
        if output.exists() and not (output.is_file() or output.is_dir()):
            continue  # A pipe or a device holds nothing that could be lost.
        target = Path(os.path.realpath(output))
        folder = next(parent for parent in target.parents if parent.exists())
        if target.exists() and any(map(target.samefile, sources)):
            raise FileError(f"{output} is this command's input; choose another output")
        if target.is_dir():
            raise FileError(f"{output} is a folder; choose another output")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise FileError(f"{output} cannot be written: {folder} is no folder that takes files")
        if target.is_file() and target.stat().st_size and not force and not is_ours(target):
            raise FileError(
                f"{output} is not an earlier output of this kind, and would be lost; "
                "move it, choose another output, or pass --force"
            )


def make_room(output: Path) -> Path:
    """Makes the folder that `output` leads to, and returns a path to write to."""
    if output.exists():
        return output
    target = Path(os.path.realpath(output))
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def start_of(path: Path, size: int = 2**22) -> bytes:
    with open(path, "rb") as file:
        return file.read(size)


def is_model(path: Path) -> bool:
    """Whether `path` is a saved model, even one that is cut short."""
    if zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "fastsom_version.npy" in archive.namelist()
    start = start_of(path, 1000)
    return start.startswith(b"PK") and b"fastsom_version.npy" in start


def is_exported(path: Path) -> bool:
    """Whether `path` is a model, a codebook with our comments, or our winners or U-matrix."""
    if path.suffix.lower() in (".bm", ".umx"):
        content = path.read_bytes()
        ending = rf"\d{SIGNATURE}\n".encode()
        return content.startswith(b"%") and bool(
            re.fullmatch(ending, content[-len(SIGNATURE) - 2 :])
        )
    return is_model(path) or bool(re.search(rf"(?m)^[#%] {TAG} topology ".encode(), start_of(path)))


def is_results(path: Path) -> bool:
    """Whether `path` is a table that ends in the columns of `predict` or `report`."""
    names = header_of(path)
    return len(names) - 1 in result_places(names)


def header_of(path: Path) -> list[str]:
    lines = start_of(path).decode("utf-8-sig", "replace").splitlines()
    with suppress(csv.Error):
        return next(csv.reader(lines), []) or [""]
    return [""]


def is_normalized(path: Path, names: Sequence[str]) -> bool:
    """Whether the features `names` in `path` each span [-1, 1], or make rows of length 1."""
    with suppress(FileError):
        table = read_table(path, header=True, delimiter=",", expected_names=names)
        lookup = Lookup(table.columns)
        columns = [*map(lookup.one, names), *filter(None, [lookup.exact.get("synthetic")])]
        values = np.nan_to_num(table.matrix(columns))
        ends = values.max(axis=0), -values.min(axis=0)
        lengths = np.linalg.norm(values, axis=1)
        # A constant column, and so a row too, can be all zeros.
        spanning = np.allclose(ends, values.any(axis=0), atol=1e-6)
        return spanning or np.allclose(lengths, values.any(axis=1), atol=1e-6)
    return False


def holds_table(path: Path, columns: Mapping[str, Any], named: bool) -> bool:
    """Whether writing `columns` would change nothing: the test for a table with no mark of ours."""
    content = BytesIO()
    write_csv(columns, content, byte_order_mark=True, named=named)
    return path.read_bytes() == content.getvalue()
