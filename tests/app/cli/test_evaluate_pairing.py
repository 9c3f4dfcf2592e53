"""`eventnest evaluate` with missing and invalid prediction files."""

import json

import pytest
from command_line import check_command
from sample_documents import build_sample_document, write_files

import eventnest
from eventnest.core.formats.standoff import format_standoff_files

pytestmark = pytest.mark.usefixtures("gold_directory")


def test_evaluate_prints_a_table_and_counts_a_missing_prediction_as_empty(tmp_path):
    eventnest.write(build_sample_document("b"), "gold")
    write_files(tmp_path / "predictions", {"a.a2": format_standoff_files(build_sample_document())[".a2"]})
    result = check_command("evaluate gold predictions")
    assert result.stdout.splitlines()[-1].split() == ["Total", "6", "3", "3", "3", "50.00", "100.00", "66.67"]
    assert "1 document with no answer" in result.stderr
    (tmp_path / "none").mkdir()
    assert json.loads(check_command("evaluate gold none --json").stdout)["gold_n"] == 6


@pytest.mark.parametrize(
    ("predicted_files", "expected_error"),
    [
        ({"z.a2": ""}, "no answer has the name of a gold document"),
        ({"a.a2": "E1\tBinding:T77\n"}, "predictions/a.a2, line 1"),
        ({"a.a2": "", "a.txt": "other"}, "its text differs"),
    ],
)
def test_evaluate_prints_no_score_for_invalid_predictions(tmp_path, predicted_files, expected_error):
    write_files(tmp_path / "predictions", predicted_files)
    result = check_command("evaluate gold predictions", exit_code=1)
    assert expected_error in result.stderr
    assert not result.stdout
