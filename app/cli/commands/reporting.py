"""Progress bars and messages that several commands share."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from eventnest.core.errors import EventnestError
from eventnest.core.plural import format_count


def create_progress_bar(total: int | None, label: str, unit: str = "document") -> Any:
    """Return a tqdm progress bar, which is disabled unless stderr is a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, desc=label, unit=unit, disable=None, leave=False)


def raise_input_errors(errors: Sequence[EventnestError | str]) -> None:
    """Fail the command with a list of the skipped inputs, unless `errors` is empty."""
    if errors:
        lines = "".join(f"\n  {error}" for error in errors)
        raise click.ClickException(f"{format_count(len(errors), 'input')} could not be processed:{lines}")


def get_command_line() -> str:
    """Return the command line of this process, for a model card."""
    return shlex.join(["eventnest", *sys.argv[1:]])


def announce_model(scores: str, model_directory: Path) -> None:
    click.echo(f"{scores}\nUse the model with --model {shlex.quote(str(model_directory.resolve()))}")
