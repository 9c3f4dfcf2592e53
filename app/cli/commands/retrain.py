"""eventnest retrain"""

import os

import click

from eventnest.app.cli.commands import options


@click.command("retrain")
@options.database_location
@options.project_name
@options.device
@click.option(
    "--promote",
    "should_promote",
    is_flag=True,
    help="Switch the project to the new models, regardless of their scores.",
)
@click.option("--background", "is_background", is_flag=True, hidden=True)
def command(
    database_location: str | None,
    project_name: str | None,
    device: str | None,
    should_promote: bool,
    is_background: bool,
) -> None:
    """Fine-tune a project's models on its finished text, and compare the old and the new models.

    A fifth of the papers is held out for the comparison. A stopped round is resumed; if it had not begun
    to train, it gets a new snapshot of the finished text.
    """
    from tabulate import tabulate
    from tqdm import tqdm

    from eventnest.core.curation.project import Project
    from eventnest.core.curation.teams.adjudication import describe_disputes
    from eventnest.core.store.database import Database
    from eventnest.train.retraining.report import build_score_rows, summarize_result
    from eventnest.train.retraining.round_files import RoundProgress
    from eventnest.train.retraining.rounds import RoundManager

    if is_background and hasattr(os, "nice"):  # keeps the app responsive
        os.nice(10)
    manager = RoundManager(Project.open(Database(database_location, create=False), project_name))
    round_ = manager.get_unfinished_round() if is_background else manager.begin_round()
    if not round_:  # canceled while this process was starting
        return
    if disputed := round_.plan.disputed:
        click.echo(describe_disputes(disputed))

    bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, bar_format=bar_format, disable=None, leave=False) as progress_bar:

        def show_progress(progress: RoundProgress) -> None:
            progress_bar.set_description(progress.stage, refresh=False)
            progress_bar.update(progress.completed_fraction - progress_bar.n)

        with round_.acquire_lock():
            # Importing PyTorch takes seconds, and the app waits until this process holds the lock.
            from eventnest.train.retraining.runner import run_round

            result = run_round(round_, device, show_progress)
    table = tabulate(build_score_rows(result), "keys", floatfmt=".1f")
    click.echo(f"{summarize_result(result)}\n\n{table}\n")
    if should_promote:
        manager.promote_round(round_)
        click.echo(f"The project now uses {result.model}")
    else:
        click.echo(f"The new model is {result.model}")
