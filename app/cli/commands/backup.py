"""eventnest backup"""

from contextlib import closing
from pathlib import Path

import click

from eventnest.app.cli.commands import options


@click.command("backup")
@click.argument("backup_path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@options.database_location
@options.project_name
@click.option(
    "--with-people",
    "include_users",
    is_flag=True,
    help="Include the database's list of people and their roles.",
)
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def command(
    backup_path: Path,
    database_location: str | None,
    project_name: str | None,
    include_users: bool,
    overwrite: bool,
) -> None:
    """Back up a project to one file.

    FILE contains the documents, every curator's versions, the history, the models and the retraining rounds.
    The project may be in use: the database is only read. FILE is readable by its owner only.
    """
    from eventnest.core.curation.access import list_users
    from eventnest.core.curation.backups.backup import create_backup
    from eventnest.core.curation.project import Project
    from eventnest.core.store.database import Database

    with closing(Database(database_location, read_only=True)) as database:
        project = Project.open(database, project_name)
        create_backup(project, backup_path, with_people=include_users, overwrite=overwrite)
        click.echo(f"Wrote {project.settings.name} to {backup_path}")
        if list_users(database) and not include_users:
            click.echo("The list of people is not in the backup; --with-people includes it.")
