"""The output policy of `extract`, `bulk`, `fetch` and `corpora` for a directory that is not empty."""

import json
import os
import shutil
from hashlib import blake2b
from pathlib import Path

import pytest
from output_assertions import StubEngine, list_visible_files, run_command, snapshot_directory
from sample_documents import build_sample_document, write_files

import eventnest
from eventnest.app.cli.commands import extract
from eventnest.core.curation.project import Project
from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY
from eventnest.core.formats.registry import list_output_formats, load_writer
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.core.jobs.bulk import cluster, shards
from eventnest.core.store.database import Database


@pytest.fixture(autouse=True)
def stub_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    eventnest.write([build_sample_document(name).strip_events() for name in "ab"], "raw")
    engine = StubEngine()
    monkeypatch.setattr(extract, "load_pipeline", engine.load)
    monkeypatch.setattr(
        cluster, "run_shards", lambda pending, *_: (shards.run_shard(shard, engine) for shard in pending)
    )
    return engine


def assert_refused(command, expected_message):
    original_snapshot = snapshot_directory(Path())
    assert expected_message in run_command(command, 1).stderr
    assert snapshot_directory(Path()) == original_snapshot


@pytest.mark.parametrize("gold_format", ["standoff", "brat"])
@pytest.mark.parametrize("format", ["standoff", "brat"])
def test_gold_is_replaced_only_with_overwrite(stub_engine, gold_format, format):
    eventnest.write(build_sample_document("b"), "gold", gold_format)
    assert_refused(f"extract raw -o gold --to {format}", "--overwrite")
    assert stub_engine.load_count == 0
    run_command(f"extract raw -o gold --to {format} --overwrite")
    assert [len(document.events) for document in eventnest.read("gold")] == [2, 2]


@pytest.mark.parametrize("format", list_output_formats())
def test_rerun_skips_current_output_and_refuses_to_replace_an_edit(stub_engine, format):
    command = f"extract raw -o out --to {format}"
    run_command(command)
    original_snapshot = snapshot_directory(Path("out"))
    assert "2 were already there" in run_command(command).stdout
    assert (stub_engine.load_count, snapshot_directory(Path("out"))) == (1, original_snapshot)
    output_paths = Path("out").glob(f"[!.]*{load_writer(format).suffixes[-1]}")
    path = max(output_paths, key=lambda path: path.name.startswith("b"))
    path.write_bytes(path.read_bytes() + b"\n")
    assert_refused(command, f"{path} was edited")


@pytest.mark.parametrize("format", ["standoff", "csv"])
def test_output_is_replaced_for_changed_inputs_but_not_for_other_inputs(format):
    run_command(f"extract raw -o out --to {format}")
    write_files(Path("other"), {"a.txt": "Another text."})
    assert_refused(f"extract other -o out --to {format}", "other inputs")
    original_snapshot = snapshot_directory(Path("out"))
    write_files(Path("raw"), {"a.txt": "Another text.", "a.a1": ""})
    run_command(f"extract raw -o out --to {format}")
    assert snapshot_directory(Path("out")) != original_snapshot


def test_a_rerun_without_events_removes_the_stale_a2(stub_engine, monkeypatch):
    run_command("extract raw -o out")
    write_files(Path("raw"), {"a.txt": "Another text.", "a.a1": ""})
    monkeypatch.setattr(stub_engine, "pipe", iter)
    run_command("extract raw -o out --model proteins")
    assert not list(Path("out").glob("*.a2"))


def test_an_interrupted_run_is_marked_and_resumes(stub_engine):
    stub_engine.interrupt_after = 1
    run_command("extract raw -o out", 1)
    assert [(document.name, document.finished) for document in eventnest.read("out")] == [("a", ())]
    stub_engine.interrupt_after = None
    run_command("extract raw -o out")
    assert stub_engine.predicted_names == ["a", "b"]


@pytest.mark.parametrize("arguments", ["raw -o raw", ". -o out", "raw -o raw --to jsonl"])
def test_output_among_the_inputs_is_not_read_by_a_rerun(arguments):
    a1_content = Path("raw/a.a1").read_bytes().replace(b"\n", b"\r\n")
    Path("raw/a.a1").write_bytes(a1_content)
    run_command(f"extract {arguments}")
    assert "2 were already there" in run_command(f"extract {arguments}").stdout
    assert Path("raw/a.a1").read_bytes() == a1_content


def test_changed_model_files_invalidate_the_output(stub_engine):
    shutil.copytree(BUNDLED_MODELS_DIRECTORY / "proteins", "model", copy_function=os.symlink)
    manifest = json.loads(Path("model/model.json").read_text())
    Path("model/model.json").unlink()
    manifest.pop("checksums", None)
    Path("model/model.json").write_text(json.dumps(manifest))
    weights = next(Path("model").rglob("*.safetensors"))
    weights.unlink()
    for content in (b"damaged", b"repaired"):
        weights.write_bytes(content)
        run_command("extract raw -o out --model ./model")
    assert stub_engine.predicted_names == ["a", "b", "a", "b"]


@pytest.mark.parametrize("command", ["extract raw", "label raw", "bulk raw", "fetch 1", "corpora ge11"])
def test_an_unwritable_output_directory_is_reported_before_any_work(stub_engine, monkeypatch, command):
    Path("file").touch()
    for variable in ("EVENTNEST_EUTILS", "EVENTNEST_CORPORA"):
        monkeypatch.setenv(variable, "invalid://")
    assert_refused(f"{command} -o file/out", "cannot write to the directory file/out")
    assert stub_engine.load_count == 0


def test_corpora_rejects_an_unrelated_directory_with_the_corpus_name(monkeypatch):
    monkeypatch.setenv("EVENTNEST_CORPORA", "invalid://")
    write_files(Path("data/ge11"), {"notes.md": "mine"})
    assert_refused("corpora ge11 -o data", "is not the corpus ge11")


@pytest.mark.parametrize("is_edited", [False, True])
def test_output_with_the_ledger_of_an_earlier_release_is_replaced_unless_edited(is_edited):
    files = format_standoff_files(build_sample_document())
    digest = blake2b(repr([content.encode() for content in files.values()]).encode(), digest_size=12)
    files[".a2"] += "M1\tNegation E1\n" if is_edited else ""
    write_files(Path("out"), {f"a{suffix}": content for suffix, content in files.items()})
    Path("out/.eventnest-extracted").write_text(f"\n{'0' * 24} {digest.hexdigest()}")
    if is_edited:
        assert_refused("extract raw -o out", "out/a.a2 already exists")
    else:
        run_command("extract raw -o out")
        assert [len(document.events) for document in eventnest.read("out")] == [2, 2]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_single_file_without_a_ledger_is_replaced_only_if_it_is_reproduced(format):
    eventnest.write([build_sample_document(name).drop_annotations(["E3"]) for name in "ab"], "out", format)
    run_command(f"extract raw -o out --to {format}")
    eventnest.write([build_sample_document(name) for name in "ab"], "gold", format)
    assert_refused(f"extract raw -o gold --to {format}", f"events.{format} already exists")


@pytest.mark.parametrize("format", [name for name in list_output_formats() if name != "csv"])
def test_predictions_never_read_back_as_gold(format):
    run_command(f"extract raw -o out --to {format}")
    eventnest.write(eventnest.read("out"), "copy")
    for directory in ("out", "copy"):
        assert [(document.finished, document.predicted) for document in eventnest.read(directory)] == [
            ((), True)
        ] * 2


def test_predictions_are_scored_and_imported_as_suggestions():
    run_command("extract raw -o out")
    eventnest.write(map(build_sample_document, "ab"), "gold")
    assert json.loads(run_command("evaluate gold out --json").stdout)["precision"] == 100
    run_command("import out --reviewed --no-model")
    project = Project.open(Database())
    reviews = [project.review(document_id) for document_id in project.list_documents()]
    assert [(len(review.document.events), review.finished) for review in reviews] == [(2, set())] * 2


def test_gold_in_the_output_directory_keeps_its_status():
    eventnest.write(build_sample_document("c"), "out")
    run_command("extract raw -o out")
    assert [document.finished for document in eventnest.read("out")] == [(), (), None]


@pytest.mark.parametrize("repair", ["edit", "delete"])
def test_bulk_reports_errors_again_and_reruns_the_repaired_shard(stub_engine, repair):
    eventnest.write(build_sample_document("c").strip_events(), "raw", "jsonl")
    write_files(Path("raw"), {"bad.txt": "text", "bad.a1": "T1\tProtein 3 0\tx"})
    for _ in range(2):
        assert "bad.a1, line 1" in run_command("bulk raw -o out", 1).stderr
    Path("raw/bad.a1").write_text("") if repair == "edit" else Path("raw/bad.a1").unlink()
    assert "1 of 2 parts was already there" in run_command("bulk raw -o out").stdout
    assert sorted((document.name, document.finished) for document in eventnest.read("out")) == [
        (name, ()) for name in ("a", "b", "bad", "c")
    ]


def test_bulk_refuses_to_replace_edited_or_unrelated_shards():
    eventnest.write(build_sample_document("c").strip_events(), "raw", "jsonl")
    run_command("bulk raw -o out")
    assert_refused("bulk raw -o out --model graph", "other inputs or settings")
    Path("raw/c.jsonl").unlink()
    assert_refused("bulk raw -o out", "other inputs or settings")
    run_command("bulk raw -o out --overwrite")
    (name,) = list_visible_files(Path("out"))
    Path("out", name).write_text("edited")
    assert_refused("bulk raw -o out", "was edited")
