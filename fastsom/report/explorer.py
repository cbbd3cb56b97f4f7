"""The interactive page of a fitted map."""

import html
import os
import re
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from fastsom import __version__
from fastsom.files import results
from fastsom.plot.geometry import cell_outline
from fastsom.plot.lettering import shortened
from fastsom.plot.regions import Clustering, name_places
from fastsom.report.extras import Report
from fastsom.report.layers import layers_of
from fastsom.report.listing import listing_of
from fastsom.report.mapped import MappedRows, map_rows
from fastsom.report.packing import packed, serialized, size_of
from fastsom.report.summary import summary_of
from fastsom.storage.atomic import replacing

# With a margin for the notes and short names, which come last.
MOST_BYTES = 14_700_000
# However many rows there are, and figures, this much is left for the columns and the cells.
_LEAST_ROOM = 3_000_000
# The layers get the larger share, unless the rows' ids need it.
_LAYERS_SHARES = 0.2, 0.45
_BYTES_FOR_AN_ID = 6.4
_FOOTER = b"<footer>Made with fastsom "
# Each comes after those that it imports.
_SCRIPTS = "data text grid layers state views camera map pointer download panel rows search main"


@dataclass(frozen=True)
class Explorer:
    """A page that needs no other file. As the last value of a notebook's cell, it shows there.

    >>> import tempfile
    >>> from fastsom import SOM
    >>> page = explore(SOM.from_weights([[[0.0], [9.0]]]), [[1], [8]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page.save(f"{folder}/map.html")
    """

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page. An existing file is replaced only if it is such a page, or empty."""
        target = Path(os.path.realpath(path))
        if target.is_file() and target.stat().st_size and not is_page(target):
            raise FileExistsError(
                f"{os.fspath(path)} is not a page of fastsom's, and would be lost. "
                "Move it, or choose another name."
            )
        with replacing(path) as file:
            file.write(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        # The sandbox keeps the page and the notebook out of each other's reach.
        page = html.escape(self.html.encode(errors="replace").decode())
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="A self-organizing map" '
            f'style="width: 100%; height: 860px; border: 0" srcdoc="{page}"></iframe>'
        )


def explore(
    model: Any,
    X: Any,
    table: Any = None,
    label: Any = None,
    *,
    clusters: Clustering = "auto",
    report: Report | None = None,
) -> Explorer:
    """An offline page on which to colour the map, describe its clusters, and find and take rows.

    `model` is any fitted map, classifier, regressor or clusterer, or a `Pipeline` that ends in
    one, and `X` is raw rows. The page holds X's index and columns, except those that a
    `ColumnTransformer` drops, and the columns of `table`, which has a line for each row.
    `label` is each row's class, or the name of a column. `clusters` is a count or `(rows, cols)`
    labels; "auto" takes the model's own, if it has any. `report` adds a title, texts and figures.

    >>> from fastsom import SOM
    >>> X = [[0.0], [1.0], [9.0]]
    >>> page = explore(SOM((1, 2)).fit(X), X, {"name": ["Ann", "Bob", "Cy"]})
    >>> page.html.startswith("<!doctype html>")
    True
    """
    rows, report = map_rows(model, X, table, label, clusters), report or Report()
    if not rows.hits.any():
        raise ValueError("No row of X has a value that the map knows, so there is nothing to show.")
    template = _environment().get_template("page.html.jinja")
    parts = {"report": report, "rows": rows, "version": __version__, "script": _script()}
    parts |= summary_of(rows, report)
    data = _map_data(rows)
    data["file"] = report.rows_file

    frame = template.render(parts, data=("", ""), limits=[]).encode(errors="replace")
    room = max(MOST_BYTES - len(frame) - size_of(data), _LEAST_ROOM)
    share = np.clip(1 - _BYTES_FOR_AN_ID * len(rows.units) / room, *_LAYERS_SHARES)
    data["layers"], few_layers = layers_of(rows, report.sparse_names, int(room * share))
    cells = rows.cells() if report.cells is None else report.cells
    data["rows"], few_rows = listing_of(rows, cells, room - size_of(data["layers"]))
    for named in (data["layers"], data["rows"]["columns"]):
        for item, short in zip(named, shortened([it["name"] for it in named], 36), strict=True):
            item["short"] = short
    return Explorer(template.render(parts, data=serialized(data), limits=few_rows + few_layers))


def is_page(path: Path) -> bool:
    """Whether `path` is a page of `explore` or `fastsom report`, of any release."""
    with open(path, "rb") as file:
        return file.read(100).lstrip().startswith(b"<!doctype html>") and _FOOTER in file.read()


def _map_data(rows: MappedRows) -> dict[str, Any]:
    grid, clusters = rows.view.grid, rows.clusters
    # On a torus, each part of a cluster that the rim cuts off gets the name too, unless
    # it is a sliver.
    inner = np.linalg.norm(np.subtract(*grid.positions[grid.edges.T]), axis=1) < 1.01
    ramps = {it: colormaps[it](np.linspace(0, 1, 64)) for it in ("cividis", "Blues", "viridis")}
    u_matrix = np.nan_to_num(rows.view.som.u_matrix().ravel())
    guards = results.FORMULA_START, results.FORMULA_WITHIN, results.NUMBER
    return {
        "grid": {
            "rows": grid.rows,
            "cols": grid.cols,
            "toroidal": bool(grid.toroidal),
            "x": packed(grid.positions[:, 0]),
            "y": packed(grid.positions[:, 1]),
            "outline": cell_outline(grid).tolist(),
        },
        "units": packed(rows.units + 1),
        "hits": packed(rows.hits),
        "uMatrix": packed([float(f"{it:.5g}") for it in u_matrix]),
        "clusters": {
            "codes": packed(clusters.codes),
            "names": clusters.names,
            "colors": list(map(to_hex, clusters.colors)),
            "badges": name_places(clusters.codes, grid.positions, grid.edges[inner], least=0.1),
        },
        "ramps": {name: list(map(to_hex, colors)) for name, colors in ramps.items()},
        # JavaScript has other words for a code point, and counts more characters as spaces.
        "guards": [it.replace(r"\x{", r"\u{").replace(r"\s", r"[\t\n\f\r ]") for it in guards],
    }


def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("fastsom.report", "page")
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )


def _script() -> str:
    """The page's modules as one, since a page that is a single file can import nothing."""
    folder = files("fastsom.report") / "page"
    source = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS.split())
    return re.sub(r"^(import [^;]*;\n|export )", "", source, flags=re.MULTILINE)
