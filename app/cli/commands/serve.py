"""eventnest serve"""

from pathlib import Path

import click

from eventnest.app.cli.commands import options
from eventnest.app.server.mode import ServerMode


@click.command("serve")
@options.database_location
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The TCP port. Default: 8501, or the next free port."
)
@click.option(
    "--address",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but a loopback address requires --team or --demo.",
)
@click.option(
    "--host",
    "hosts",
    metavar="NAME",
    multiple=True,
    help="A host name under which browsers reach the app. Repeatable. Requires --team or --demo.",
)
@click.option(
    "--team",
    "auth_config_path",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Require sign-in through the OIDC provider that this TOML file configures.",
)
@click.option(
    "--demo", "is_demo", is_flag=True, help="Give each visitor a temporary database, without sign-in."
)
@click.option(
    "--solo",
    "is_solo",
    is_flag=True,
    help="Open a team's database without sign-in. Every client on this machine has all permissions.",
)
def command(
    database_location: str | None,
    port: int | None,
    address: str,
    hosts: tuple[str, ...],
    auth_config_path: Path | None,
    is_demo: bool,
    is_solo: bool,
) -> None:
    """Start the curation app: for this machine only, for a team, or as a public demo."""
    from eventnest.app.server.launcher import run_server

    if is_demo and (auth_config_path or database_location):
        raise click.UsageError("--demo cannot be combined with --team or --db")
    if is_solo and (is_demo or auth_config_path):
        raise click.UsageError("--solo cannot be combined with --team or --demo")
    mode_flags = {ServerMode.DEMO: is_demo, ServerMode.SOLO: is_solo, ServerMode.TEAM: bool(auth_config_path)}
    run_server(
        requested_mode=next((mode for mode, is_set in mode_flags.items() if is_set), None),
        database_location=database_location,
        address=address,
        port=port,
        hosts=hosts,
        auth_config_path=auth_config_path,
    )
