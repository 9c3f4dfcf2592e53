"""The output of `eventnest label`."""

import pytest
from command_line import check_command
from sample_documents import build_document, format_event_trees

import eventnest

pytestmark = pytest.mark.usefixtures("gold_directory")


def test_label_keeps_input_events_of_the_requested_types():
    lines = [
        "T1 Protein p53",
        "T2 Protein H3",
        "T3 Acetylation made",
        "E1 Acetylation:T3 Theme:T1 Contextgene:T2",
    ]
    eventnest.write(
        build_document("We made p53 with H3. Expression of Jun rose.", *lines, "T4 Protein Jun"), "input"
    )
    check_command("label input -o out --model graph --keep Acetylation")
    event_trees = format_event_trees(*eventnest.read("out"))
    assert {"Acetylation@3(Theme=p53@8)", "Gene_expression@21(Theme=Jun@35)"} <= set(event_trees)
    assert "would be overwritten" in check_command("label input -o input", exit_code=1).stderr
