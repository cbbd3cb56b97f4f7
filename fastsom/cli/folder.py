"""Writing the report's folder: the page, the figures, the model and the tables."""

import base64
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from fastsom import storage
from fastsom.cli.analysis import Analysis, with_far
from fastsom.files.columns import SOURCE, Column
from fastsom.files.outputs import IsOurs, header_of, is_model, is_results, start_of
from fastsom.files.results import beside, write_csv
from fastsom.files.summary import account
from fastsom.inspection import frequencies, profile
from fastsom.report import Report, explore
from fastsom.report.explorer import is_page
from fastsom.report.extras import Figure
from fastsom.report.figures import CAPTIONS, draw_figures
from fastsom.report.rendering import SOFTWARE
from fastsom.storage.atomic import replacing

PAGE, MODEL, ROWS = "index.html", "model.npz", "rows.csv"
CLUSTERS, COUNTS = "clusters.csv", "counts.csv"
_PROFILE_NAMES = ["cluster", "size", "feature", "level", "value", "rest", "difference"]
_MOST_LINES_A_CLUSTER = 1000


def report_files(folder: Path, several: bool = False) -> dict[Path, IsOurs]:
    """Every file that `write_report` may write or remove, and how to tell a report's own."""
    page, rows = (Path(os.path.realpath(folder / name)) for name in (PAGE, ROWS))

    @cache
    def own_page() -> bytes:
        return page.read_bytes() if page.is_file() and is_page(page) else b""

    def is_own_model(path: Path) -> bool:
        return is_model(path) and (bool(own_page()) or (rows.is_file() and is_results(rows)))

    def is_own_figure(path: Path) -> bool:
        # The figures of fastsom 0.1.0 do not name it, but their page holds a copy of each.
        named = SOFTWARE.encode() in start_of(path, 1000)
        return named or base64.b64encode(path.read_bytes()) in own_page()

    return {
        folder / PAGE: lambda _: bool(own_page()),
        folder / ROWS: is_results,
        folder / MODEL: is_own_model,
        folder / CLUSTERS: lambda path: header_of(path) == _PROFILE_NAMES,
        **({folder / COUNTS: _is_counts} if several else {}),
    } | {_png(folder, name): is_own_figure for name in CAPTIONS}


def _is_counts(path: Path) -> bool:
    names = header_of(path)
    return len(names) > 1 and names == ["file", *(f"cluster_{n}" for n in range(len(names) - 1))]


def _png(folder: Path, name: str) -> Path:
    return folder / "figures" / f"{name}.png"


def write_report(analysis: Analysis, folder: Path, title: str, shown: Sequence[Column]) -> None:
    """Writes the report into `folder`, whose `report_files` the caller has checked.

    Beside the features, the page and the clusters' profile have only the columns `shown`.
    """
    folder = Path(os.path.realpath(folder))
    table, counts = analysis.table(shown), _counts(analysis)
    page, figures = _page(analysis, table, counts, title)
    tables = {
        ROWS: _cells(analysis, analysis.selection.table.columns),
        CLUSTERS: _profile(analysis, table),
    }
    if counts is not None:
        tables[COUNTS] = dict(counts.reset_index())

    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        with replacing(folder / name) as file:
            write_csv(columns, file, byte_order_mark=True)
    storage.save(analysis.model, folder / MODEL)
    contents = {_png(folder, figure.name): figure.png for figure in figures}
    for path, content in (contents | {folder / PAGE: page.encode(errors="replace")}).items():
        with replacing(path) as file:
            file.write(content)
    # What only an earlier run wrote would show another map.
    for path in {_png(folder, name) for name in CAPTIONS} - set(contents):
        path.unlink(missing_ok=True)
    if COUNTS not in tables and (folder / COUNTS).is_file() and _is_counts(folder / COUNTS):
        (folder / COUNTS).unlink()


def _cells(analysis: Analysis, columns: Sequence[Column]) -> dict[str, Any]:
    selection = analysis.selection
    results = with_far(analysis.locations, analysis.som).rename(columns={"class": "unit_class"})
    # A unit or a level would be lost with the cells that were typed.
    pairs = zip(selection.features, selection.readings, strict=True)
    read = {
        column: it.values for column, it in pairs if not it.unit and column not in selection.levels
    }
    return beside(columns, dict(results), read)


def _profile(analysis: Analysis, table: pd.DataFrame) -> dict[str, Any]:
    lines = profile(analysis.model, analysis.X, table)
    lines = lines.groupby("cluster").head(_MOST_LINES_A_CLUSTER)
    # The columns of a sparse matrix have only their places.
    names = [it if isinstance(it, str) else analysis.selection.names[it] for it in lines["feature"]]
    return dict(lines.assign(feature=names, level=lines["level"].astype("string")))


def _counts(analysis: Analysis) -> pd.DataFrame | None:
    """The rows of each file in each cluster, if there are several files."""
    for column in analysis.selection.table.columns:
        if column.role == SOURCE:
            files = pd.Series(pd.Categorical.from_codes(*column.categories), name="file")
            return frequencies(analysis.som, analysis.rows, files, "cluster").add_prefix("cluster_")
    return None


def _page(
    analysis: Analysis, table: pd.DataFrame, counts: pd.DataFrame | None, title: str
) -> tuple[str, list[Figure]]:
    selection, figures = analysis.selection, draw_figures(analysis)
    public = {*selection.features, *(it for it in selection.others if it.name in table)}
    roles = {column.role for column in public}
    report = Report(
        title,
        findings=[*account(selection), *analysis.findings],
        tables={"Rows by file and cluster": counts}
        if counts is not None and SOURCE in roles
        else {},
        figures=figures,
        settings=[("scale", analysis.scale)],
        cells=_cells(analysis, [it for it in selection.table.columns if it in public]),
        rows_file=ROWS,
        sparse_names=selection.names,
    )
    page = explore(analysis.model, analysis.X, table, analysis.label_name, report=report)
    return page.html, figures
