"""The inputs and the output files of `eventnest extract`."""

import json
from pathlib import Path

import pytest
from command_line import check_command
from sample_documents import build_sample_document, write_files

import eventnest

pytestmark = pytest.mark.usefixtures("gold_directory")


def test_extract_writes_three_files_that_evaluate_reads(tmp_path):
    check_command("extract gold -o out")
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == [
        "a.a1",
        "a.a2",
        "a.txt",
        "eventnest-manifest.json",
    ]
    scores = json.loads(check_command("evaluate gold out --json").stdout)
    assert scores["types"]["Positive_regulation"]["f1"] == 100
    assert scores["recall"] > 60
    check_command("extract gold/a.txt -o brat --to brat")
    assert json.loads(check_command("evaluate gold brat --json").stdout) == scores


def test_an_invalid_document_is_reported_and_the_others_are_processed(tmp_path):
    write_files(
        tmp_path / "in",
        {f"{index}.txt": "No proteins here." for index in range(1000)} | {"500.a1": "T1\tProtein 3 0\tx"},
    )
    for command in ("extract in -o out", "import in --no-model"):
        result = check_command(command, exit_code=1)
        assert "999 documents" in result.stdout
        assert "in/500.a1, line 1" in result.stderr
    assert len(list((tmp_path / "out").glob("*.a2"))) == 999


def test_extract_never_overwrites_input_annotations(tmp_path):
    assert "would be overwritten" in check_command("extract gold -o ./gold", exit_code=1).stderr
    assert eventnest.read("gold") == [build_sample_document("a")]
    check_command("import gold --reviewed")
    check_command("export -o curated")
    assert "holds an export" in check_command("extract gold -o curated", exit_code=1).stderr


def test_proteins_are_tagged_unless_the_a1_file_has_some_or_is_empty(tmp_path):
    text = "IL-4 induces phosphorylation of STAT6."
    entity_files = {"other.a1": "T1\tCytokine 0 4\tIL-4", "none.a1": "", "one.a1": "T1\tProtein 0 4\tIL-4"}
    write_files(
        tmp_path / "in", dict.fromkeys(["bare.txt", "other.txt", "none.txt", "one.txt"], text) | entity_files
    )
    check_command("extract in -o out --model graph")
    entity_types = {
        document.name: [entity.type for entity in document.given_entities]
        for document in eventnest.read("out")
    }
    assert entity_types == {
        "bare": ["Protein"] * 2,
        "none": [],
        "one": ["Protein"],
        "other": ["Cytokine", "Protein"],
    }
    assert (
        json.loads(check_command("evaluate in out --task entities --json").stdout)["types"]["Protein"][
            "recall"
        ]
        == 100
    )


def test_a_second_run_processes_only_missing_and_changed_documents(tmp_path):
    eventnest.write([build_sample_document(name) for name in "bcd"], "gold")
    check_command("extract gold -o out --model graph")
    first_output = eventnest.read("out")
    (tmp_path / "out/b.a2").unlink()
    (tmp_path / "gold/c.a1").write_text("")
    assert (
        "in 2 documents to out; 2 were already there"
        in check_command("extract gold -o out --model graph").stdout
    )
    assert [old == new for old, new in zip(first_output, eventnest.read("out"), strict=True)] == [
        True,
        True,
        False,
        True,
    ]
    assert "already there" not in check_command("extract gold -o out --model generative").stdout


def test_a_single_file_output_never_overwrites_its_input():
    check_command("extract gold -o out --to jsonl --model graph")
    assert "would be overwritten" in check_command("extract out -o out --to jsonl", exit_code=1).stderr


def test_extract_rejects_a_duplicate_document_name(tmp_path):
    eventnest.write(build_sample_document("a"), "more")
    assert "another document has this name" in check_command("extract gold more -o out", exit_code=1).stderr


@pytest.mark.parametrize("format", ["standoff", "brat"])
def test_a_rerun_in_the_input_directory_tags_added_text(format):
    command = f"extract texts -o texts --model graph --to {format}"
    write_files(Path("texts"), {"a.txt": "IL-4 induces phosphorylation of STAT6."})
    check_command(command)
    assert "1 was already there" in check_command(command).stdout
    Path("texts/a.txt").write_text("IL-4 induces phosphorylation of STAT6. IL-2 induces expression of FOXP3.")
    check_command(command)
    (document,) = eventnest.read("texts")
    assert [entity.text for entity in document.given_entities] == ["IL-4", "STAT6", "IL-2", "FOXP3"]
