"""eventnest people"""

import click

from eventnest.app.cli.commands import options


@click.command("people")
@options.database_location
@click.option(
    "--lead", "lead_emails", metavar="EMAIL", multiple=True, help="Give this user the lead role. Repeatable."
)
@click.option(
    "--curator",
    "curator_emails",
    metavar="EMAIL",
    multiple=True,
    help="Give this user the curator role. Repeatable.",
)
@click.option(
    "--remove",
    "removed_emails",
    metavar="EMAIL",
    multiple=True,
    help="Revoke this user's access and close the user's versions, which are kept. Repeatable.",
)
def command(
    database_location: str | None,
    lead_emails: tuple[str, ...],
    curator_emails: tuple[str, ...],
    removed_emails: tuple[str, ...],
) -> None:
    """List or change the users who may sign in to a team server."""
    from eventnest.core.curation.access import get_local_user, list_users, parse_user, set_roles
    from eventnest.core.store.database import Database

    # None removes the user.
    role_changes = ((curator_emails, False), (lead_emails, True), (removed_emails, None))
    roles = {parse_user(email).name: is_lead for emails, is_lead in role_changes for email in emails}
    database = Database(database_location, create=bool(lead_emails or curator_emails))
    if roles:
        set_roles(database, get_local_user(), roles)
    lines = [
        f"{'lead' if is_lead else 'curator':8} {email}" for email, is_lead in list_users(database).items()
    ]
    click.echo("\n".join(lines) or "Nobody is listed.")
