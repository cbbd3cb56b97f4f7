"""The options with which `train` and `report` prepare the features, and shape and part the map."""

import re
from typing import Any

import click

from fastsom.cli.inputs import categories_option, stack

_POSITIVE = r"(?=[0.]*[1-9])(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?"


def _shape(_context: click.Context, _option: click.Parameter, text: str) -> Any:
    sides = re.fullmatch(r"(\d+)\s*[xX,\u00d7]\s*(\d+)", text)
    if not sides and text != "auto":
        raise click.BadParameter(f"give rows and columns, as in 20x15, not {text!r}")
    return (int(sides[1]), int(sides[2])) if sides else text


def _schedule(_context: click.Context, _option: click.Parameter, text: str) -> Any:
    try:
        values = () if text == "auto" else tuple(map(float, text.split(",")))
    except ValueError:
        raise click.BadParameter("give a number, or a start and an end as in 3,0.5") from None
    return values[0] if len(values) == 1 else values or text


def _count(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None or text == "auto":
        return text
    if not text.isdecimal():
        raise click.BadParameter(f"give a whole number or 'auto', not {text!r}")
    return int(text)


def _settings(texts: tuple[str, ...], value: str, example: str) -> list[tuple[str, str]]:
    """The columns and the value of each setting in texts such as "a,b=2,c=3"."""
    setting = rf"\s*(?:(.*?)\s*=\s*)??({value})\s*(?:,|$)"
    for text in texts:
        if not text or re.sub(setting, "", text):
            raise click.BadParameter(f"give {example}, not {text!r}")
    return [pair for text in texts for pair in re.findall(setting, text)]


def _weights(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = _settings(
        texts, rf"(?:(?<==)|(?<== )){_POSITIVE}", "columns and a number above 0, as in age=2"
    )
    return [(columns, float(weight)) for columns, weight in pairs]


def _transforms(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    return _settings(texts, f"log1p|arcsinh:{_POSITIVE}", "log1p, arcsinh:5 or income=log1p")


def _choice(name: str, choices: str, help: str) -> Any:
    kinds = choices.split()
    return click.option(
        name, type=click.Choice(kinds), default=kinds[0], show_default=True, help=help
    )


def _auto(*names: str, **details: Any) -> Any:
    return click.option(*names, default="auto", show_default=True, **details)


map_options = stack(
    categories_option,
    click.option(
        "--scale",
        type=click.Choice(["standard", "robust", "range", "none"]),
        help="To mean 0 and variance 1, by median and quartiles, to [-1, 1], or not at all.  "
        "[default: standard; none for tanimoto and wide sparse files]",
    ),
    click.option(
        "--weight",
        "weights",
        multiple=True,
        callback=_weights,
        metavar="COLS=2",
        help="Count these columns that many times in a squared distance.",
    ),
    click.option(
        "--transform",
        "transforms",
        multiple=True,
        callback=_transforms,
        metavar="[COLS=]KIND",
        help="log1p or arcsinh:COFACTOR, before scaling; for all numbers if no COLS are given.",
    ),
    _auto("--shape", callback=_shape, metavar="ROWSxCOLS", help="The size of the map."),
    _choice("--topology", "rectangular hexagonal", "How the units are laid out."),
    click.option("--toroidal", is_flag=True, help="Join the map's opposite edges."),
    _choice("--method", "batch online", "Update from all rows at once, or row by row."),
    _auto("--epochs", "n_epochs", callback=_count, metavar="N", help="Passes over the rows."),
    _choice(
        "--neighborhood",
        "gaussian bubble triangle epanechnikov kronecker",
        "How a winner pulls the units around it.",
    ),
    _auto("--sigma", callback=_schedule, metavar="START[,END]", help="The neighbourhood's width."),
    _auto(
        "--learning-rate", callback=_schedule, metavar="START[,END]", help="For --method online."
    ),
    _choice(
        "--metric",
        "euclidean manhattan chebyshev cosine correlation tanimoto",
        "The distance from a row to a unit.",
    ),
    click.option(
        "--clusters",
        callback=_count,
        metavar="N|auto",
        help="Train the map for this many clusters.  [default: as many as a smooth map shows]",
    ),
    _choice("--linkage", "auto ward average graph", "How units are joined into clusters."),
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        show_default=True,
        metavar="N",
        help="The same seed gives the same map.",
    ),
    click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads.  [default: every core]"),
)
