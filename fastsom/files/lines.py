"""The lines of a text file, held in one buffer so that a million cost no Python loop."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4 import UnicodeDammit
from numpy.typing import NDArray

from fastsom.files.table import FileError

_BLANK = r'^[\s,;|"\xa0\x1a]*$'
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Lines:
    """Lines that are not blank, each with its line end, and their numbers in the file."""

    array: pa.LargeStringArray
    numbers: NDArray[np.intp]
    encoding: str = "utf-8"

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, part: slice) -> "Lines":
        return replace(self, array=self.array[part], numbers=self.numbers[part])

    @cached_property
    def texts(self) -> list[str]:
        return [text.rstrip("\r\n") for text in self.array.to_pylist()]

    def text(self, index: int) -> str:
        return self.array[index].as_py().rstrip("\r\n")

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each line starts in `content`, and where the last one ends."""
        offsets = self._offsets_in_buffer
        return offsets - offsets[0]

    @property
    def content(self) -> NDArray[np.uint8]:
        start, end = self._offsets_in_buffer[[0, -1]]
        return np.frombuffer(self.array.buffers()[2], np.uint8)[start:end]

    @property
    def _offsets_in_buffer(self) -> NDArray[np.int64]:
        offsets = np.frombuffer(self.array.buffers()[1], np.int64)
        return offsets[self.array.offset : self.array.offset + len(self) + 1]

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        return pc.match_substring_regex(self.array, pattern).to_numpy(zero_copy_only=False)

    def without(self, pattern: str) -> "Lines":
        keep = ~self.matching(pattern)
        if keep.all():
            return self
        return replace(self, array=self.array.filter(keep), numbers=self.numbers[keep])

    def without_comments(self) -> "Lines":
        return self.without(r"^\s*#")

    def cut_at(self, starts: NDArray[np.intp]) -> "Lines":
        """Longer lines, which begin with the lines `starts` and run to the next of them."""
        offsets = self.offsets[np.append(starts, len(self))]
        return replace(self, array=_strings(self.content, offsets), numbers=self.numbers[starts])


def find_byte(content: NDArray[np.uint8], character: str) -> NDArray[np.intp]:
    """Every position of an ASCII `character`. Blocks keep the mask within the cache."""
    starts = range(0, len(content) + 1, _BLOCK_BYTES)
    blocks = ((start, content[start : start + _BLOCK_BYTES]) for start in starts)
    return np.concatenate([at + np.flatnonzero(block == ord(character)) for at, block in blocks])


def _strings(content: NDArray[np.uint8], offsets: np.ndarray) -> pa.LargeStringArray:
    buffers = pa.py_buffer(offsets.astype(np.int64)), pa.py_buffer(content)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """`content` in UTF-8, and the encoding that it had."""
    if encoding:
        return content.decode(encoding).removeprefix("\ufeff").encode(), encoding
    if content.isascii():  # Spares two copies of a large file.
        return content, "utf-8"
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return (decoded.unicode_markup or "").encode(), decoded.original_encoding or "utf-8"


def decode_lines(content: bytes, encoding: str | None = None, skip: int = 0) -> Lines:
    content, encoding = _as_utf8(content, encoding)
    if len(_CONTROL.findall(content[:1000])) > 25:
        raise FileError(
            "this is not a text table, a workbook, Parquet or .npy. Unpack a compressed file; "
            "for UTF-16 without a byte order mark, pass --encoding utf-16-le"
        )
    utf8 = np.frombuffer(content, np.uint8)
    ends = find_byte(utf8, "\n")
    if b"\r" in content:
        returns = find_byte(utf8, "\r")
        alone = utf8[np.minimum(returns + 1, len(utf8) - 1)] != ord("\n")
        ends = np.sort(np.concatenate([ends, returns[alone]]))
    offsets = np.concatenate([[0], ends + 1, [len(utf8)]])
    offsets = offsets[:-1] if offsets[-2] == len(utf8) else offsets
    lines = Lines(_strings(utf8, offsets), np.arange(1, len(offsets)), encoding)
    lines = lines[skip:].without(_BLANK)
    if not lines:
        raise FileError("the file is empty")
    return lines
