"""`fastsom train` and `fastsom report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastsom.cli.inputs import column_options, files_argument, format_options, select, title_of
from fastsom.cli.map_options import map_options
from fastsom.cli.outputs import NEW_FILE, check_output, force_option, status

if TYPE_CHECKING:
    from fastsom.cli.analysis import Analysis
    from fastsom.files import Selection


@click.command()
@files_argument
@click.option(
    "-o", "--out", "--output", type=NEW_FILE, required=True, help="The model's .npz file."
)
@force_option
@column_options
@map_options
@format_options
def train(files: tuple[Path, ...], out: Path, force: bool, **options: Any) -> None:
    """Train a map on FILE, and save it with its scaling and clusters.

    \b
    Examples:
      fastsom train data/seeds.csv -o seeds.npz
      fastsom train big.parquet --drop id --shape 40x60 --topology hexagonal -o big.npz
      fastsom train customers.csv --categories --weight age=2 --transform income=log1p -o c.npz
    """
    from fastsom.files.outputs import is_exported, make_room

    check_output(out, is_exported, force, *files)
    analysis = _train(select(files, options), options)
    from fastsom.files.models import write_model

    write_model(analysis.model, make_room(out))
    click.echo(f"Wrote: {out}")


@click.command()
@files_argument
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for index.html, figures/, model.npz and the tables.",
)
@force_option
@column_options
@click.option(
    "--show", multiple=True, metavar="COLS", help="With --columns: also put these on the page."
)
@map_options
@format_options
def report(
    files: tuple[Path, ...], out: Path, force: bool, show: tuple[str, ...], **options: Any
) -> None:
    """Train a map on FILE, and write a page on which to explore it.

    \b
    Examples:
      fastsom report data/seeds.csv --label variety --out seeds
      fastsom report survey.xlsx --drop year --shape 20x15 --clusters 4 --out survey
      fastsom report *.fcs --columns CD3,CD4,CD8 --transform arcsinh:5 --clusters 10 --out flow
    """
    import matplotlib

    from fastsom.cli.folder import PAGE, report_files, write_report
    from fastsom.files.lookup import Lookup
    from fastsom.files.outputs import check_outputs

    matplotlib.use("agg")  # No window is needed, and a display may be out of reach.
    check_outputs(report_files(out, several=len(files) > 1), files, force)
    selection = select(files, options)
    shown = selection.shown(Lookup(selection.table.columns).several(show))
    analysis = _train(selection, options)
    with status("Drawing the figures"):
        write_report(analysis, out, title_of(files, lambda file: file.name), shown)
    click.echo(f"Wrote: {out / PAGE}")


def _train(selection: "Selection", options: dict[str, Any]) -> "Analysis":
    with status("Loading the kernels"):
        from fastsom.cli.analysis import analyse

    analysis = analyse(selection, verbose=sys.stderr.isatty(), **options)
    with status("Measuring the map"):
        findings = analysis.findings
    for heading, text in findings:
        click.echo(f"{heading}: {text}")
    return analysis
