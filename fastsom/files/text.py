"""A file's bytes as text."""

import io
import re
from collections.abc import Iterator

from fastsom.files.messages import FileError

# A table has too few words to tell one legacy code page from another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
BLOCK_BYTES = 2**19
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def as_utf8(content: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """`content` in UTF-8, and the encoding that it had."""
    found = encoding or ("utf-8" if content.isascii() else _detect(content))
    if found and (encoding or found != "utf-8"):
        content = content.decode(found).removeprefix("\ufeff").encode()
    if not found or len(_CONTROL.findall(content[:1000])) > 25:
        raise FileError(
            "this is not a text table, a workbook, Parquet, .npy or FCS. Unpack a compressed file; "
            "for text, name its --encoding, such as cp1252 or utf-16-le"
        )
    return content, found.lower()


def _detect(content: bytes) -> str | None:
    import chardet

    return chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]


def lines_of(content: bytes, start: int = 0) -> Iterator[str]:
    """The lines of UTF-8 `content` from byte `start`, each with the line end that it has."""
    stream = io.BytesIO(content)
    stream.seek(start)
    return io.TextIOWrapper(stream, "utf-8", newline="")


def block_bounds(content: bytes, start: int, end: int) -> list[int]:
    """`start`, `end`, and between them starts of lines that leave blocks which fit the cache."""
    cuts = (content.find(b"\n", at, end) + 1 or end for at in range(start, end, BLOCK_BYTES))
    return sorted({start, *cuts, end})


def filled_lines(
    content: bytes, skip: int = 0, comment: str | None = None
) -> Iterator[tuple[int, str]]:
    """The number and text of each line past the first `skip` that is not blank, nor a comment."""
    for number, line in enumerate(lines_of(content), 1):
        text = line.strip(" \t\r\n\x1a")
        if number > skip and text and text[0] != comment:
            yield number, line.rstrip("\r\n").lstrip(" ")
