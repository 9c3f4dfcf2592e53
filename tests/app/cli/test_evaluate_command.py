"""`evaluate` with default options reports a correct score, or fails."""

import json

import pytest
from click.testing import CliRunner
from sample_documents import write_files

from eventnest.app.cli.main import main

INPUT_FILES = {"a.txt": "Acme buys Initech", "a.a1": "T1\tProtein 0 4\tAcme\nT2\tProtein 10 17\tInitech\n"}
EXTRA_EVENT = "T4\tLawsuit 5 9\tbuys\nE2\tLawsuit:T4 Theme:T1\n"


def format_event(arguments):
    return f"T3\tMerger 5 9\tbuys\nE1\tMerger:T3 {arguments}\n"


def run_evaluate(directory, gold, prediction, *options, gold_files=None):
    write_files(directory / "gold", INPUT_FILES | {"a.a2": gold} | (gold_files or {}))
    write_files(directory / "predictions", {"a.a2": prediction})
    return CliRunner().invoke(
        main, ["evaluate", str(directory / "gold"), str(directory / "predictions"), *options]
    )


@pytest.mark.parametrize(
    ("first_role", "second_role"), [("Buyer", "Target"), ("Arg1", "Arg2"), ("ARG0", "ARG1")]
)
def test_swapped_roles_of_another_schema_do_not_match(tmp_path, first_role, second_role):
    gold, swapped = (
        format_event(f"{first_role}:T1 {second_role}:T2"),
        format_event(f"{first_role}:T2 {second_role}:T1"),
    )
    results = [
        json.loads(run_evaluate(tmp_path, gold, prediction, "--json").stdout)
        for prediction in (gold, swapped)
    ]
    assert [(result["task"], result["f1"]) for result in results] == [("all", 100), ("all", 0)]


def test_genia_roles_default_to_task_1(tmp_path):
    result = run_evaluate(tmp_path, format_event("Theme:T1 Site:T2"), format_event("Theme:T1"), "--json")
    assert json.loads(result.stdout).items() >= {"task": "1", "f1": 100}.items()


def test_explicit_task_warns_about_ignored_roles(tmp_path):
    result = run_evaluate(tmp_path, format_event("Buyer:T1"), format_event("Buyer:T2"), "--task", "1")
    assert "Task 1 ignores the gold's role Buyer" in result.stderr


@pytest.mark.parametrize(("task", "precision"), [("all", 50), ("triggers", 50), ("1", 100), ("2", 100)])
def test_type_absent_from_gold_is_counted_or_listed(tmp_path, task, precision):
    gold = format_event("Theme:T1")
    scores = json.loads(run_evaluate(tmp_path, gold, gold + EXTRA_EVENT, "--json", "--task", task).stdout)
    assert scores["precision"] == precision
    assert scores["ignored_counts"] == ({"Lawsuit": 1} if precision == 100 else {})
    assert ("Lawsuit" in scores["types"]) == (precision == 50)


@pytest.mark.parametrize("task", ["1", "entities", "duee"])
def test_gold_without_finished_text_fails(tmp_path, task):
    manifest = {"eventnest-manifest.json": '{"version": 1, "draft": true, "finished": {"a": []}}'}
    gold = format_event("Theme:T1")
    result = run_evaluate(tmp_path, gold, gold, "--json", "--task", task, gold_files=manifest)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no finished text" in result.stderr


def test_predictions_as_gold_fail(tmp_path):
    path = write_files(tmp_path, {"a.jsonl": '{"text": "x", "events": [], "predicted": true}'}) / "a.jsonl"
    result = CliRunner().invoke(main, ["evaluate", str(path), str(path)])
    assert result.exit_code == 1
    assert "model predictions" in result.stderr


def test_unscored_gold_documents_are_reported(tmp_path):
    files = {"raw.txt": "Text.", "b.draft.txt": "Text.", "b.draft.a2": ""}
    gold = format_event("Theme:T1")
    result = run_evaluate(tmp_path, gold, gold, gold_files=files)
    assert result.exit_code == 0
    assert "Not counted: 1 gold document without annotations." in result.stderr
    assert "Not counted: 1 gold document without finished text." in result.stderr
