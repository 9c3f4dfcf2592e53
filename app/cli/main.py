"""The `eventnest` command."""

from typing import Any

import click

from eventnest.app.cli.commands import (
    backup,
    bulk,
    combine,
    corpora,
    evaluate,
    export,
    extract,
    fetch,
    import_,
    label,
    people,
    restore,
    retrain,
    serve,
    train,
)
from eventnest.core.errors import EventnestError


class _ErrorReportingGroup(click.Group):
    """Reports an EventnestError or an OSError as a message with exit status 1, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click handles this silently
            raise
        except (EventnestError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_ErrorReportingGroup,
    commands=[
        module.command
        for module in (
            serve,
            extract,
            bulk,
            evaluate,
            import_,
            export,
            backup,
            restore,
            people,
            fetch,
            corpora,
            train,
            label,
            combine,
            retrain,
        )
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="eventnest")
def main() -> None:
    """Extract nested biomedical events, and curate them."""
