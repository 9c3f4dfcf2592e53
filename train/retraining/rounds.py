"""Creating, promoting, reverting and deleting the rounds of a project."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from filelock import FileLock, Timeout

from eventnest.core.atomic import write_atomically
from eventnest.core.curation.access import Permission
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.project import Project
from eventnest.core.engines.lookup import get_model_reference
from eventnest.core.errors import ConflictError, EventnestError, FormatError
from eventnest.core.store.location import LOCATION_VARIABLE
from eventnest.train.retraining.history import Promotion, read_history, undo_promotion, write_history
from eventnest.train.retraining.round_directory import LOCK_FILE, Round, RoundState
from eventnest.train.retraining.round_files import PLAN_FILE, RoundPlan, RoundResult, write_plan
from eventnest.train.retraining.snapshot import read_snapshot

_COUNTER_FILE = "last"


class RoundManager:
    """The rounds of `project`. A method that changes them requires `Permission.SERVER`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._directory = project.database.get_rounds_directory(project.id)

    def _lock_rounds(self) -> FileLock:
        """Return the lock for creating, deleting and switching rounds. It is not reentrant."""
        project = self._project
        project.user.require_permission(project.database, Permission.SERVER)
        return FileLock(project.database.create_rounds_directory(project.id) / LOCK_FILE)

    def _scan_rounds(self) -> list[Round]:
        directories = (path.parent for path in self._directory.glob(f"*/{PLAN_FILE}"))
        return [Round(directory) for directory in directories if directory.name.isdecimal()]

    def list_rounds(self) -> list[Round]:
        """Return the rounds that are not canceled, newest first."""
        rounds = (round_ for round_ in self._scan_rounds() if not round_.is_canceled)
        return sorted(rounds, key=lambda round_: round_.number, reverse=True)

    def list_results(self) -> list[tuple[Round, RoundResult]]:
        """Return the finished rounds with their results, newest first."""
        results = []
        for round_ in self.list_rounds():
            with suppress(FormatError):  # a damaged round must not block operations on the others
                if result := round_.result:
                    results.append((round_, result))
        return results

    def get_unfinished_round(self) -> Round | None:
        return next((round_ for round_ in self.list_rounds() if round_.state is not RoundState.DONE), None)

    def begin_round(self) -> Round:
        """Return the unfinished round, or else a new one.

        The round gets a snapshot of the text that is finished now, unless it has begun to train.
        """
        with self._lock_rounds():
            if round_ := self.get_unfinished_round():
                with suppress(Timeout), FileLock(round_.directory / LOCK_FILE, timeout=0.5):
                    if not round_.list_model_directories():
                        write_plan(round_.directory, self._take_snapshot(round_))
                return round_
            round_ = Round(self._directory / str(self._get_next_round_number()))
            # A crash before `write_plan` leaves a directory without a plan.
            shutil.rmtree(round_.directory, ignore_errors=True)
            plan = self._take_snapshot(round_)
            write_atomically(self._directory / _COUNTER_FILE, str(round_.number).encode())
            write_plan(round_.directory, plan)
            return round_

    def _get_next_round_number(self) -> int:
        # A number is never reused: it is part of the path that identifies suggestions and cached models.
        used_numbers = [round_.number for round_ in self._scan_rounds()]
        with suppress(FileNotFoundError, ValueError):
            used_numbers.append(int((self._directory / _COUNTER_FILE).read_text()))
        return max(used_numbers, default=0) + 1

    def _take_snapshot(self, round_: Round) -> RoundPlan:
        """Replace the snapshot of `round_`. Raises an error instead if there is nothing to train on."""
        settings = self._project.settings
        for stale_directory in self._directory.glob(".snapshot.*.part"):  # left by a killed process
            shutil.rmtree(stale_directory, ignore_errors=True)
        with TemporaryDirectory(".part", ".snapshot.", self._directory) as directory:
            path = Path(directory) / round_.snapshot_path.name
            export_result = export_project(self._project, path, "standoff", draft=False)
            read_snapshot(path, [settings.model, settings.tagger])
            round_.directory.mkdir(exist_ok=True)
            path.replace(round_.snapshot_path)
        return RoundPlan(settings.model, settings.tagger, export_result.disputed)

    def start_in_background(self) -> None:
        """Run a round in a detached process. Returns when that holds the round's lock, or has exited."""
        project = self._project
        arguments = ["-m", "eventnest", "retrain", f"--project={project.settings.name}", "--background"]
        round_ = self.begin_round()
        with round_.log_path.open("ab") as log_file:
            process = subprocess.Popen(
                [sys.executable, "-P", *arguments],
                # The location may contain a password, and other users can read a process's arguments.
                env=os.environ | {LOCATION_VARIABLE: project.database.location},
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                start_new_session=True,
            )
        Thread(target=process.wait, daemon=True).start()
        while process.poll() is None and round_.state is RoundState.STOPPED:
            time.sleep(0.1)

    def _find_round_by_model(self, model: str) -> Round | None:
        return next((round_ for round_, result in self.list_results() if result.model == model), None)

    def find_dependency(self, round_: Round) -> str | None:
        """Return why `round_` cannot be deleted, with the remedy, or None if it can."""

        def contains_any(*models: str) -> bool:
            return any(map(round_.contains_model, models))

        database = self._project.database
        for name, project_id in Project.list_projects(database).items():
            settings = Project(database, project_id).settings
            if contains_any(settings.model, settings.tagger):
                return f"its models are in use by project {name}; switch to others first"
        other = self.get_unfinished_round()
        if other and other.number != round_.number and contains_any(other.plan.model, other.plan.tagger):
            return f"its models are in use by round {other.number}; finish or cancel that first"
        if promoted_round := self._find_round_by_model(self._project.settings.model):
            previous = self.find_previous_models(promoted_round)
            if contains_any(previous.model, previous.tagger):
                return (
                    f"going back from round {promoted_round.number} needs its models; switch to others first"
                )
        for other, result in self.list_results():
            if other.number != round_.number and contains_any(result.tagger):
                return f"its tagger is in use by round {other.number}; delete that first"
        return None

    def remove_round(self, round_: Round) -> None:
        """Cancel and delete `round_`. Raises ConflictError if its models are still needed."""
        with self._lock_rounds():
            if not round_.directory.exists():
                return
            if dependency := self.find_dependency(round_):
                raise ConflictError(f"round {round_.number} cannot be deleted: {dependency}")
            round_.cancel()

    def promote_round(self, round_: Round) -> None:
        """Switch the project to the models of `round_`."""
        if not (result := round_.result):
            raise ConflictError(f"round {round_.number} has not finished, or was deleted")
        self.switch_models(result.model, result.tagger)

    def switch_models(
        self, model: str, tagger: str | None = None, expected: Mapping[str, object] | None = None
    ) -> None:
        """Call `Project.configure`. A switch to the model of a round is recorded for `revert_promotion`."""
        project = self._project
        round_ = (
            self._find_round_by_model(get_model_reference(model))
            if project.has_permission(Permission.SERVER)
            else None
        )
        if not round_:
            project.configure(model=model, tagger=tagger, expected=expected)
            return
        with self._lock_rounds():
            settings, history = project.settings, read_history(self._directory)
            # The history is written first, so that reverting is possible after a crash between the writes.
            if settings.model != get_model_reference(model):
                promotion = Promotion(round_.number, settings.model, settings.tagger)
                write_history(self._directory, [*history, promotion])
            try:
                project.configure(model=model, tagger=tagger, expected=expected)
            except EventnestError:
                write_history(self._directory, history)
                raise

    def find_previous_models(self, round_: Round) -> Promotion:
        """Return the models that `revert_promotion(round_)` would restore."""
        return self._plan_reversion(round_)[0]

    def _plan_reversion(self, round_: Round) -> tuple[Promotion, Sequence[Promotion]]:
        plan = round_.plan
        fallback = Promotion(round_.number, plan.model, plan.tagger)
        return undo_promotion(read_history(self._directory), fallback)

    def revert_promotion(self, round_: Round) -> None:
        """Restore the models that were in use before `round_` was promoted."""
        with self._lock_rounds():
            current_model = self._project.settings.model
            if not round_.contains_model(current_model):
                raise ConflictError(f"round {round_.number} is not in use; the project uses {current_model}")
            previous, history = self._plan_reversion(round_)
            self._project.configure(
                model=previous.model, tagger=previous.tagger, expected={"model": current_model}
            )
            write_history(self._directory, history)
