"""The JSON files of a round keep the format of the release."""

import json
import math
from dataclasses import replace

import pytest
from stored_data import RELEASE_DIRECTORY

from eventnest.core.errors import ConflictError, FormatError
from eventnest.train.retraining import round_files
from eventnest.train.retraining.round_files import PLAN_FILE, PROGRESS_FILE, RESULT_FILE, RoundProgress

RELEASED_ROUND = RELEASE_DIRECTORY / "eventnest.db-models/project-3/1"


def test_released_files_are_rewritten_with_the_same_bytes(tmp_path):
    directory = tmp_path / "1"
    directory.mkdir()
    result = round_files.read_result(RELEASED_ROUND)
    round_files.write_result(directory, replace(result, model="ensemble-1", tagger="tagger-1"))
    round_files.write_plan(directory, round_files.read_plan(RELEASED_ROUND))
    round_files.write_progress(directory, round_files.read_progress(RELEASED_ROUND))
    for name in (PLAN_FILE, PROGRESS_FILE, RESULT_FILE):
        assert (directory / name).read_bytes() == (RELEASED_ROUND / name).read_bytes()


def test_a_nan_loss_round_trips(tmp_path):
    round_files.write_progress(tmp_path, RoundProgress(losses=(math.nan,)))
    assert math.isnan(round_files.read_progress(tmp_path).losses[0])


@pytest.mark.parametrize(
    ("content", "error_type", "expected_message"),
    [
        ({"version": 1, "model": "graph"}, FormatError, "tagger: Field required"),
        (7, FormatError, "delete the round"),
        ({"version": 2}, ConflictError, "newer release"),
    ],
)
def test_an_invalid_plan_is_rejected(tmp_path, content, error_type, expected_message):
    (tmp_path / PLAN_FILE).write_text(json.dumps(content))
    with pytest.raises(error_type, match=expected_message):
        round_files.read_plan(tmp_path)
