"""eventnest export"""

from contextlib import closing
from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.core.plural import format_count


@click.command("export")
@click.option(
    "-o",
    "--output",
    "output_path",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The output directory, or a .zip file.",
)
@options.database_location
@options.project_name
@options.output_format
@click.option(
    "--draft", "is_draft", is_flag=True, help="Include unfinished text, with its undecided suggestions."
)
@options.overwrite
def command(
    output_path: Path,
    database_location: str | None,
    project_name: str | None,
    format: str,
    is_draft: bool,
    overwrite: bool,
) -> None:
    """Export a project's finished text as a corpus that `eventnest train` can read.

    The export has the schema and a manifest. It omits documents without a finished sentence, and sentences
    on which curators differ.

    An unedited export of the same project in DIR is replaced, and the files of documents that are no longer
    exported are deleted. --overwrite does the same to any export. If DIR ends in .zip, a zip is written,
    and replacing one requires --overwrite.
    In a draft, the files of an unfinished document are named NAME.draft.*.
    """
    from eventnest.core.curation.exports.exporting import export_project
    from eventnest.core.curation.project import Project
    from eventnest.core.curation.teams.adjudication import describe_disputes
    from eventnest.core.store.database import Database

    with closing(Database(database_location, read_only=True)) as database:
        project = Project.open(database, project_name)
        with reporting.create_progress_bar(len(project.list_documents()), "Exporting") as progress_bar:
            result = export_project(
                project,
                output_path,
                format,
                is_draft,
                progress_bar.update,
                overwrite=overwrite,
                skip_corrupt=True,
            )
    written_count = (
        result.finished_count + result.partial_count + (result.unfinished_count if is_draft else 0)
    )
    click.echo(
        f"Wrote {'a draft of ' if is_draft else ''}{format_count(written_count, 'document')} to {output_path}"
    )
    if result.partial_count:
        click.echo(f"Partly finished: {result.partial_count:,}. The manifest lists their finished ranges.")
    if result.unfinished_count and not is_draft:
        click.echo(f"Left out, with no finished text: {result.unfinished_count:,}. --draft includes them.")
    if result.disputed:
        click.echo(describe_disputes(result.disputed) + " The manifest lists them.")
    reporting.raise_input_errors(list(result.errors.values()))
