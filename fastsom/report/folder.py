"""Writing the report's folder: the page, the figures, the model and the rows."""

from pathlib import Path
from typing import Literal

import jinja2
import numpy as np

from fastsom import __version__, storage
from fastsom.checks import is_auto
from fastsom.files.models import winner_columns
from fastsom.files.results import beside, write_csv
from fastsom.files.summary import account, describe
from fastsom.files.table import counted
from fastsom.report.analysis import Analysis
from fastsom.report.explorer import map_data
from fastsom.report.figures import CAPTIONS, Figure, draw_figures
from fastsom.storage.atomic import replacing

PAGE, MODEL, ROWS = "index.html", "model.npz", "rows.csv"
_UNSHOWN_PARAMETERS = ("callback", "n_jobs", "verbose", "warm_start")


def output_paths(folder: Path) -> list[Path]:
    """Every file that `write_report` may write or remove."""
    return [folder / PAGE, folder / MODEL, folder / ROWS, *(_png(folder, n) for n in CAPTIONS)]


def _png(folder: Path, name: str) -> Path:
    return folder / "figures" / f"{name}.png"


def write_report(
    analysis: Analysis, folder: Path, title: str, n_clusters: int | Literal["auto"] = "auto"
) -> Path:
    """Writes the report into `folder`, and returns the page's path."""
    clusters = analysis.som.cluster(n_clusters)
    figures = draw_figures(analysis, clusters)
    page = _render_page(analysis, clusters, figures, title)

    (folder / "figures").mkdir(parents=True, exist_ok=True)
    storage.save(analysis.model, folder / MODEL)
    _write_rows(analysis, clusters, folder / ROWS)
    contents = {_png(folder, figure.name): figure.png for figure in figures}
    for path, content in (contents | {folder / PAGE: page.encode(errors="replace")}).items():
        with replacing(path) as file:
            file.write(content)
    # A figure that only an earlier run drew would show another map.
    for path in {_png(folder, name) for name in CAPTIONS} - set(contents):
        path.unlink(missing_ok=True)
    return folder / PAGE


def _write_rows(analysis: Analysis, clusters: np.ndarray, path: Path) -> None:
    units = analysis.som.labels_
    results = winner_columns(analysis.som, units, analysis.distances)
    results["cluster"] = np.ma.array(clusters.ravel()[units], mask=units < 0)
    if "class" in results:
        results["unit_class"] = results.pop("class")
    with replacing(path) as file:
        write_csv(beside(analysis.selection.table.columns, results), file, byte_order_mark=True)


def _settings(analysis: Analysis) -> list[tuple[str, str]]:
    """The parameters, with what each "auto" came to."""
    som, sigmas = analysis.som, analysis.som.history_["sigma"]
    chosen = {"shape": "{} x {}".format(*som.grid_.shape), "n_epochs": str(len(sigmas))}
    if len(sigmas):
        chosen["sigma"] = f"{sigmas[0]:.3g} to {sigmas[-1]:.3g}"
    return [("scale", analysis.scale)] + [
        (name, f"auto: {chosen[name]}" if is_auto(value) and name in chosen else str(value))
        for name, value in som.get_params().items()
        if name not in _UNSHOWN_PARAMETERS
    ]


def _render_page(
    analysis: Analysis, clusters: np.ndarray, figures: list[Figure], title: str
) -> str:
    selection, data = analysis.selection, map_data(analysis, clusters)
    findings = [*analysis.findings, ("Clusters", str(clusters.max() + 1))]
    if len(data["features"]) < len(selection.features):
        findings.append(("Note", f"the map above has the first {len(data['features'])} features"))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fastsom.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    size = counted(selection.table.n_rows, "row"), counted(len(selection.features), "feature")
    return environment.get_template("page.html.jinja").render(
        title=title,
        size=" and ".join(size),
        map=data,
        account=account(selection),
        findings=findings,
        features=describe(selection)["features"],
        figures=figures,
        settings=_settings(analysis),
        version=__version__,
    )
