"""Finding columns by name, number or range."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fastsom.files.columns import Column, name_key
from fastsom.files.messages import FileError, listed, shorten


class Lookup:
    """A name need not match in case or punctuation, if only one column comes close to it."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.exact = {column.name: column for column in columns}
        self.alike = defaultdict(list)
        for column in columns:
            self.alike[name_key(column.name)].append(column)
        self.aliases = {name_key(column.alias): column for column in columns if column.alias}

    def named(self, name: str) -> Column | None:
        alike = self.alike.get(name_key(name), [])
        return self.exact.get(name) or (alike[0] if len(alike) == 1 else None)

    def one(self, spec: str) -> Column:
        """The column with the name, or else the number from 1, `spec`."""
        if spec.isdecimal() and spec not in self.exact:
            return self._numbered(int(spec))
        if column := self.named(spec) or self.aliases.get(name_key(spec)):
            return column
        raise FileError(f"there is no column {shorten(spec)}; there are {listed(list(self.exact))}")

    def several(self, specs: Sequence[str], repeats: bool = False) -> list[Column]:
        """Each of `specs` is a name, a number, a range or a list, as in "a,3-5".

        With `repeats`, a name also finds the later columns that have it as their header.
        """
        found: list[Column] = []
        for spec in [specs] if isinstance(specs, str) else specs:
            parts = [spec] if spec in self.exact else map(str.strip, spec.split(","))
            for part in filter(None, parts):
                span = re.fullmatch(r"(\d+)-(\d+)", part)
                if span and part not in self.exact:
                    first, last = sorted(self._numbered(int(end)).number for end in span.groups())
                    found += self.columns[first - 1 : last]
                else:
                    found.append(self.one(part))
                    if repeats and not part.isdecimal():
                        found += [it for it in self.columns if it.alias == found[-1].name]
        return found

    def _numbered(self, number: int) -> Column:
        if not 1 <= number <= len(self.columns):
            raise FileError(f"there is no column {number}; they go from 1 to {len(self.columns)}")
        return self.columns[number - 1]
