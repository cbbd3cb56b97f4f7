"""`fastsom predict` and `fastsom export`: the commands that use a trained model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastsom.cli.inputs import EXISTING_FILE, columns_option, explain, format_options, read
from fastsom.cli.outputs import (
    NEW_FILE,
    prepare_output,
    status,
    table_output_option,
    write_table,
)

if TYPE_CHECKING:
    from fastsom.files import Selection
    from fastsom.files.models import Parts

_EXPORTS = (".cod", ".wts", ".umx", ".bm", ".npz")


@click.command()
@click.argument("model", type=EXISTING_FILE)
@click.argument("file", type=EXISTING_FILE)
@table_output_option
@columns_option
@format_options
def predict(model: Path, file: Path, out: Path | None, **options: Any) -> None:
    """Print each row's unit, distance and class as CSV.

    MODEL is a saved model, or a .cod or .wts codebook. Columns are matched by name, and scaled as
    they were for training. --columns gives them in the model's order instead.

    \b
    Examples:
      fastsom predict seeds/model.npz data/seeds.csv
      fastsom predict map.cod new.xlsx --columns 2-8 -o units.csv
    """
    from fastsom.files.models import Parts, read_model
    from fastsom.files.results import beside

    prepare_output(out, model, file)
    parts = Parts(read_model(model))
    if not hasattr(parts.estimator, "predict"):
        raise click.ClickException(f"{model} holds a scaler alone, which makes no predictions")
    selection = _match(parts, file, options)
    with status("Finding the winners"):
        results = parts.outcomes(parts.prepare(selection.matrix()))
    write_table(beside(selection.others, results), out)


@click.command()
@click.argument("model", type=EXISTING_FILE)
@click.argument("file", type=EXISTING_FILE, required=False)
@click.option("-o", "--out", "--output", type=NEW_FILE, required=True, help=", ".join(_EXPORTS))
@click.option(
    "--units",
    type=click.Choice(["original", "scaled"]),
    default="original",
    show_default=True,
    help="The units of the weights: those of the data file, or those the map was trained in.",
)
@columns_option
@format_options
def export(model: Path, file: Path | None, out: Path, units: str, **options: Any) -> None:
    """Convert a map to or from the files of SOM_PAK and Somoclu.

    The output's ending chooses what is written: a SOM_PAK (.cod) or ESOM (.wts) codebook, the
    U-matrix (.umx), the winners of the rows of FILE (.bm), or a fastsom model (.npz).

    \b
    Examples:
      fastsom export seeds/model.npz -o seeds.cod
      fastsom export seeds/model.npz data/seeds.csv -o seeds.bm
      fastsom export somoclu.wts -o map.npz
    """
    kind = out.suffix.lower()
    if kind not in _EXPORTS:
        raise click.UsageError(f"the output must end in one of {', '.join(_EXPORTS)}")
    if (kind == ".bm") != (file is not None):
        raise click.UsageError("a .bm file needs a FILE of rows, and no other output takes one")
    from fastsom.files.models import Parts, read_model, write_model, write_winners

    prepare_output(out, model, file)
    loaded = read_model(model)
    parts = Parts(loaded)
    if parts.som is None:
        raise click.ClickException(f"{model} holds no map")
    if file:
        write_winners(parts, _match(parts, file, options), out)
    else:
        write_model(loaded, out, scaled=units == "scaled")
    if parts.scalers and kind in (".cod", ".wts"):
        click.echo(f"Units: {units}; the comments in the file say so, and give the scaling")
    click.echo(f"Wrote: {out}")


def _match(parts: "Parts", file: Path, options: dict[str, Any]) -> "Selection":
    from fastsom.files import match_columns
    from fastsom.files.table import naming

    table = read(file, options)
    with naming(file):
        selection = match_columns(table, parts.names, parts.n_features, options["columns"])
        explain(selection, to_stderr=True)
    return selection
