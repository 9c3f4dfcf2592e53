"""eventnest import"""

from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.core.plural import format_count, format_skipped_note


@click.command("import")
@options.inputs
@options.database_location
@click.option(
    "--project",
    "project_name",
    metavar="NAME",
    help="Required if the database has several projects. An unknown name creates a project.",
)
@options.schema
@click.option("--reviewed", "is_reviewed", is_flag=True, help="Mark the annotated documents as finished.")
@click.option(
    "--no-model",
    "skip_suggestions",
    is_flag=True,
    help="Do not run the model now. The app adds the suggestions in the background.",
)
def command(
    inputs: tuple[Path, ...],
    database_location: str | None,
    project_name: str | None,
    schema: str | None,
    is_reviewed: bool,
    skip_suggestions: bool,
) -> None:
    """Add documents to a project, for curation in the app.

    The tagger adds proteins to documents without an .a1 file, and the event model suggests events for those
    without an .a2 file. A second run adds only missing documents, and never overwrites a correction.
    An invalid document is skipped and reported, and the exit status is then 1.

    If the project's schema does not allow an input event, nothing is imported. For an existing project,
    --schema is merged into its schema.
    """
    from eventnest.core.curation.importing import import_corpus, resolve_import_project, suggest_and_index
    from eventnest.core.curation.model_cache import get_project_pipeline
    from eventnest.core.curation.project import Project
    from eventnest.core.formats.corpus import Corpus
    from eventnest.core.store.creation import open_or_create_database

    corpus = Corpus.from_schema_option(inputs, schema, reviewed=is_reviewed)
    corpus.require_documents()
    with open_or_create_database(database_location) as database:
        existing_projects = Project.list_projects(database)
        project = resolve_import_project(database, project_name, corpus, is_schema_explicit=bool(schema))
        name = project.settings.name
        if name not in existing_projects:
            other_projects = f", which also has: {', '.join(existing_projects)}" if existing_projects else ""
            click.echo(f"Created the new project {name} in {database}{other_projects}")
        with reporting.create_progress_bar(corpus.document_count, "Importing") as progress_bar:
            result = import_corpus(project, corpus, is_reviewed, progress_bar.update)
        existing_note = format_skipped_note(len(result.existing))
        click.echo(
            f"Imported {format_count(len(result.new), 'document')} into {name} in {database}{existing_note}"
        )
        for note in result.notes:
            click.echo(note)
        if not skip_suggestions:
            document_ids = result.new + result.existing
            with reporting.create_progress_bar(len(document_ids), "Suggesting") as progress_bar:
                suggest_and_index(
                    project, document_ids, lambda: get_project_pipeline(project), progress_bar.update
                )
    reporting.raise_input_errors(result.errors)
