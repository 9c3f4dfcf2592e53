"""Arguments and options that several commands share."""

from pathlib import Path

import click

from eventnest.app.cli.commands.model_options import resolve_model_option
from eventnest.core.engines.lookup import DEFAULT_MODEL, DEFAULT_TAGGER
from eventnest.core.formats.registry import list_output_formats

inputs = click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
output = click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory.",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Also replace output files that were edited, or that another job wrote."
)
model = click.option(
    "--model",
    metavar="NAME|DIR",
    default=DEFAULT_MODEL,
    show_default=True,
    callback=resolve_model_option,
    help="A bundled model or a model directory. If both exist, write bundled:NAME or ./NAME.",
)
tagger = click.option(
    "--tagger",
    metavar="NAME|DIR",
    show_default=f"the model's default tagger, else {DEFAULT_TAGGER}",
    callback=resolve_model_option,
    help="The model that tags proteins in documents without given entities.",
)
device = click.option("--device", type=click.Choice(["cpu", "cuda"]), help="Default: cuda if available.")
output_format = click.option(
    "--to",
    "format",
    type=click.Choice(list_output_formats()),
    default="standoff",
    show_default=True,
    help="The output format.",
)
database_location = click.option(
    "--db",
    "database_location",
    metavar="PATH|URL",
    help="A SQLite file or a PostgreSQL URL. Default: $EVENTNEST_DB, else a file in the user data directory.",
)
project_name = click.option(
    "--project", "project_name", metavar="NAME", help="The project. Required if the database has several."
)
schema = click.option(
    "--schema",
    metavar="NAME|FILE",
    help="genia, ge11, ge13, infer, an annotation.conf or a DuEE schema. "
    "Default: the inputs' schema file, else genia if the events conform to it, else infer.",
)
