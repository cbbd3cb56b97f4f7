"""`fastsom predict`, `impute` and `export`: the commands that use a trained model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastsom.cli.inputs import (
    EXISTING_FILE,
    columns_option,
    explain,
    files_argument,
    format_options,
    read,
    title_of,
)
from fastsom.cli.outputs import (
    NEW_FILE,
    check_output,
    force_option,
    status,
    table_output_option,
    write_table,
)

if TYPE_CHECKING:
    from fastsom.files import Selection
    from fastsom.inspection import ModelView

_EXPORTS = (".cod", ".wts", ".umx", ".bm", ".npz")


@click.command()
@click.argument("model", type=EXISTING_FILE)
@files_argument
@table_output_option
@force_option
@columns_option
@format_options
def predict(
    model: Path, files: tuple[Path, ...], out: Path | None, force: bool, **options: Any
) -> None:
    """Print each row's unit, distance, cluster and class as CSV.

    MODEL is a saved model, or a .cod or .wts codebook. Columns are matched by name, and scaled as
    they were for training. --columns gives them in the model's order instead. The column `far`
    marks rows that lie farther from the map than 99% of the training rows did.

    \b
    Examples:
      fastsom predict seeds/model.npz data/seeds.csv
      fastsom predict map.cod new.xlsx --columns 2-8 -o units.csv
    """
    from fastsom.cli.analysis import with_far
    from fastsom.files.models import rows_for
    from fastsom.files.outputs import holds_table, is_results
    from fastsom.files.results import beside
    from fastsom.inspection import locate

    loaded, view = _load(model)
    selection = _match(view, files, options)
    with status("Finding the winners"):
        results = with_far(locate(loaded, rows_for(view, selection)), view.estimator)
    columns = beside(selection.others, dict(results))
    # A network's lone `class` or `prediction` column could as well be the user's.
    is_ours = is_results if view.has_map else partial(holds_table, columns=columns, named=True)
    check_output(out, is_ours, force, model, *files)
    write_table(columns, out)


@click.command()
@click.argument("model", type=EXISTING_FILE)
@files_argument
@table_output_option
@force_option
@columns_option
@format_options
def impute(
    model: Path, files: tuple[Path, ...], out: Path | None, force: bool, **options: Any
) -> None:
    """Print FILE as CSV with its gaps filled from the map.

    A gap in one of the model's columns gets the value of the row's unit. Every other cell stays as
    it was typed.

    \b
    Examples:
      fastsom impute seeds/model.npz kernels_with_gaps.csv -o kernels.csv
    """
    from fastsom import inspection
    from fastsom.files.filling import filled_features
    from fastsom.files.models import rows_for
    from fastsom.files.outputs import holds_table
    from fastsom.files.results import beside

    loaded, view = _load(model)
    selection = _match(view, files, options)
    table = selection.table
    if table.indices:
        raise click.ClickException("an index:value file has no gaps: what it leaves out is 0")
    with status("Filling the gaps"):
        values = inspection.impute(loaded, rows_for(view, selection))
        columns = beside(table.columns, {}, filled_features(selection, values))
    check_output(out, lambda path: holds_table(path, columns, table.named), force, model, *files)
    write_table(columns, out, table.named)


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
@force_option
@columns_option
@format_options
def export(
    model: Path, file: Path | None, out: Path, units: str, force: bool, **options: Any
) -> None:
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
    from fastsom.files.models import write_model, write_winners
    from fastsom.files.outputs import is_exported, make_room

    check_output(out, is_exported, force, model, file)
    loaded, view = _load(model)
    if not view.has_map:
        raise click.ClickException(f"{model} holds no map")
    if file:
        write_winners(view, _match(view, [file], options), make_room(out))
    else:
        write_model(loaded, make_room(out), scaled=units == "scaled")
    if view.steps and kind in (".cod", ".wts"):
        click.echo(f"Units: {units}; the comments in the file say so")
    click.echo(f"Wrote: {out}")


def _load(model: Path) -> tuple[Any, "ModelView"]:
    from fastsom.files.models import read_model
    from fastsom.inspection import ModelView

    loaded = read_model(model)
    if not hasattr(loaded, "predict"):
        raise click.ClickException(f"{model} holds a scaler alone, with no map or network")
    return loaded, ModelView(loaded)


def _match(view: "ModelView", files: Sequence[Path], options: dict[str, Any]) -> "Selection":
    from fastsom.files import match_columns
    from fastsom.files.messages import naming
    from fastsom.files.models import learnt_levels, training_record

    names, trained = view.input_names or [], training_record(view)
    count, learnt = view.n_inputs or 0, dict(trained["options"] if trained else {})
    learnt["n_indices"] = learnt.get("n_indices") or (None if options["columns"] else count)
    table = read(files, options, expected_names=names, **learnt)
    with naming(title_of(files)):
        selection = match_columns(
            table, names, count, options["columns"], trained, learnt_levels(view)
        )
        explain(selection, to_stderr=True)
    return selection
