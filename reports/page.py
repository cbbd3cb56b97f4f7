"""Builds the page of a study: `reports/NAME/study.py` writes `index.html` and figures beside it.

Run one study from the repository's root with `python -m reports.NAME.study`, or all of them with
`make reports`. Text is escaped, and `backticks` mark code.
"""

import io
import re
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

DOTS_PER_INCH = 110


class Page:
    """Headings, paragraphs, formulas, tables and figures, in the order they are added."""

    def __init__(self, script: str, title: str) -> None:
        self.folder = Path(script).parent
        self.title = title
        self._blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def formula(self, *lines: str) -> None:
        self._blocks.append({"kind": "formula", "text": "\n".join(lines)})

    def table(self, table: pd.DataFrame, caption: str = "", digits: int = 3) -> None:
        """The index is shown if it has a name."""
        shown = table.reset_index() if any(table.index.names) else table
        number = f"{{:.{digits}f}}".format
        html = shown.to_html(index=False, border=0, na_rep="", float_format=number)
        html = re.sub(r"\n\s+(?=<t[dh]>|</tr>)", "", html)  # A line a row keeps diffs readable.
        self._blocks.append({"kind": "table", "html": html, "text": caption})

    def figure(self, drawing: Figure | Axes, name: str, caption: str) -> None:
        """Save `drawing` as `name.png` and close it."""
        figure = drawing.figure
        assert isinstance(figure, Figure)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=DOTS_PER_INCH, bbox_inches="tight")
        plt.close(figure)
        # A palette makes the file a third of the size; this method keeps small patches' colours.
        image = Image.open(picture).convert("RGB")
        image = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        image.save(self.folder / f"{name}.png", optimize=True)
        self._blocks.append({"kind": "figure", "file": f"{name}.png", "text": caption})

    def write(self) -> Path:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
        )
        html = templates.get_template("page.html.jinja").render(
            title=self.title, study=self.folder.name, blocks=self._blocks
        )
        path = self.folder / "index.html"
        path.write_text(html, encoding="utf-8")
        print(f"wrote {path}")
        return path
