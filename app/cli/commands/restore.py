"""eventnest restore"""

from pathlib import Path

import click

from eventnest.app.cli.commands import options
from eventnest.core.plural import format_count


@click.command("restore")
@click.argument("backup_path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.database_location
@click.option(
    "--project",
    "project_name",
    metavar="NAME",
    help="The name of the new project. Default: its name in the backup.",
)
@click.option(
    "--with-people",
    "include_users",
    is_flag=True,
    help="Also add the backup's people, with their roles, which apply to every project of the database.",
)
def command(
    backup_path: Path, database_location: str | None, project_name: str | None, include_users: bool
) -> None:
    """Restore a backup, with its models, as a new project in an SQLite or PostgreSQL database.

    Existing projects and roles are not changed, and FILE is only read.
    """
    from eventnest.core.curation.backups.restore import check_restore_target, open_backup, restore_project
    from eventnest.core.store.creation import open_or_create_database

    check_restore_target(backup_path, database_location)
    with open_backup(backup_path) as backup, open_or_create_database(database_location) as database:
        result = restore_project(backup, database, project_name, with_people=include_users)
        documents = format_count(len(result.project.list_documents()), "document")
        click.echo(f"Restored {result.project.settings.name}, with {documents}, into {database}")
    if include_users:
        click.echo(f"Added to the list of people: {', '.join(result.added_users) or 'nobody'}")
    if result.omitted_users:
        click.echo(
            f"Not added to the list of people: {', '.join(result.omitted_users)}. "
            "Their work is restored. Give them access with eventnest people, or restore with --with-people."
        )
    for model in result.missing_models:
        click.echo(
            f"The project's model {model} is not in the backup and was not found. Choose another on the "
            f"Project page, or copy the DATABASE-models directory beside {backup_path} and restore again.",
            err=True,
        )
