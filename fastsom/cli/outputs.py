"""Where the commands write: progress on a terminal, tables on stdout or in a file."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
table_output_option = click.option(
    "-o", "--out", "--output", type=NEW_FILE, help="Write the CSV here rather than to stdout."
)


@contextmanager
def status(activity: str) -> Iterator[None]:
    """Shows `activity` on a terminal for as long as the block runs."""
    shown = sys.stderr.isatty()
    if shown:
        click.echo(f"{activity}...", nl=False, err=True)
    try:
        yield
    finally:
        if shown:
            click.echo("\r\x1b[K", nl=False, err=True)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, an output that is an input under any name."""
    sources = [path for path in inputs if path]
    for output in outputs:
        if output and output.exists() and any(map(output.samefile, sources)):
            raise click.ClickException(f"{output} is this command's input; choose another output")


def prepare_output(output: Path | None, *inputs: Path | None) -> None:
    check_outputs([output], inputs)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)


def write_table(columns: Mapping[str, Any], out: Path | None) -> None:
    from fastsom.files.results import write_csv
    from fastsom.storage.atomic import replacing

    if out is None:
        write_csv(columns, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with status(f"Writing {out}"), replacing(out) as file:
        write_csv(columns, file, byte_order_mark=True)
    click.echo(f"Wrote: {out}", err=True)
