"""A damaged, incomplete or foreign model directory is refused with the name of the file."""

import json
import shutil

import pytest

import eventnest
from eventnest.core.engines.inspection import compute_model_fingerprint
from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY
from eventnest.core.engines.registry import load_model


def copy_model(name, directory, *, has_checksums=True):
    """Without `has_checksums`, the copy has the `model.json` of release 0.1.0."""
    shutil.copytree(BUNDLED_MODELS_DIRECTORY / name, directory)
    if not has_checksums:
        manifest = json.loads((directory / "model.json").read_text())
        manifest.pop("checksums", None)
        (directory / "model.json").write_text(json.dumps(manifest))
    return directory


def zero_second_half(path):
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size // 2)
        file.write(bytes(size - size // 2))


@pytest.mark.parametrize("has_checksums", [True, False])
def test_partly_zeroed_weights_are_refused(tmp_path, has_checksums):
    directory = copy_model("graph", tmp_path / "model", has_checksums=has_checksums)
    zero_second_half(directory / "weights.safetensors")
    with pytest.raises(eventnest.EventnestError, match=r"model/weights\.safetensors"):
        eventnest.load(directory)


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize(("name", "other_name"), [("graph", "generative"), ("generative", "graph")])
def test_the_tokenizer_of_another_model_is_refused(tmp_path, name, other_name, has_checksums):
    directory = copy_model(name, tmp_path / "model", has_checksums=has_checksums)
    shutil.copy(BUNDLED_MODELS_DIRECTORY / other_name / "tokenizer.json", directory)
    with pytest.raises(eventnest.EventnestError, match=r"model/tokenizer\.json"):
        eventnest.load(directory)


def test_reordered_labels_are_refused(tmp_path):
    path = copy_model("graph", tmp_path / "model") / "annotation.conf"
    path.write_text(
        path.read_text()
        .replace("Gene_expression", "\0")
        .replace("Transcription", "Gene_expression")
        .replace("\0", "Transcription")
    )
    with pytest.raises(eventnest.EventnestError, match=r"model/annotation\.conf"):
        eventnest.load(path.parent)


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize(
    "file_name", ["tokenizer.json", "config.json", "annotation.conf", "weights.safetensors"]
)
@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_missing_or_truncated_file_is_named(tmp_path, file_name, has_checksums, damage):
    path = copy_model("proteins", tmp_path / "model", has_checksums=has_checksums) / file_name
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:5])
    with pytest.raises(eventnest.EventnestError, match=f"model/{file_name}"):
        eventnest.load(path.parent)


@pytest.mark.parametrize("has_checksums", [True, False])
def test_an_intact_copy_loads_with_converted_line_endings(tmp_path, has_checksums):
    directory = copy_model("proteins", tmp_path / "model", has_checksums=has_checksums)
    for path in (directory / "annotation.conf", directory / "config.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert [entity.text for entity in eventnest.load(directory)("STAT6 is expressed.").entities] == ["STAT6"]


def test_a_saved_manifest_has_the_checksums_of_the_files(tmp_path):
    directory = copy_model("proteins", tmp_path / "model", has_checksums=False)
    load_model(directory, int8=False).save_manifest(directory)
    saved, bundled = (
        json.loads((path / "model.json").read_text())
        for path in (directory, BUNDLED_MODELS_DIRECTORY / "proteins")
    )
    assert saved["checksums"] == bundled["checksums"]


@pytest.mark.parametrize(
    "content",
    ['{"format": "layers-model", "modelTopology": {}}', '{"version": 3, "engine": "davinci"}', "[]", "\0"],
)
def test_the_model_json_of_another_program_is_identified(tmp_path, content):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(eventnest.EventnestError, match="not an eventnest model") as raised:
        eventnest.load(tmp_path)
    assert "upgrade" not in str(raised.value)


@pytest.mark.parametrize(
    "change",
    [
        {"calibration": {"slope": "steep"}},
        {"examples": []},
        {"settings": {"members": 3}},
        {"settings": {"members": ["graph", "generative"], "weights": [1.0]}},
    ],
)
def test_an_invalid_manifest_is_refused_on_loading(tmp_path, change):
    manifest = json.loads((BUNDLED_MODELS_DIRECTORY / "ensemble/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(manifest | change))
    with pytest.raises(eventnest.EventnestError, match=r"model\.json"):
        eventnest.load(tmp_path)


def write_ensemble(directory, members):
    manifest = json.loads((BUNDLED_MODELS_DIRECTORY / "ensemble/model.json").read_text())
    manifest["settings"]["members"] = members
    directory.mkdir()
    (directory / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("member", ["../graph-1", "/previous/location/graph-1"])
def test_an_ensemble_finds_members_that_moved_with_it(tmp_path, member):
    copy_model("graph", tmp_path / "graph-1")
    write_ensemble(tmp_path / "ensemble-1", [member, member])
    assert [member.engine_name for member in eventnest.load(tmp_path / "ensemble-1").event_model.members] == [
        "graph",
        "graph",
    ]


def test_the_fingerprint_depends_on_content_only(tmp_path):
    directory = copy_model("graph", tmp_path / "model", has_checksums=False)
    write_ensemble(tmp_path / "ensemble", ["../model", "generative"])
    assert compute_model_fingerprint(directory) == compute_model_fingerprint("graph")
    assert compute_model_fingerprint(tmp_path / "ensemble") == compute_model_fingerprint("ensemble")
    zero_second_half(directory / "weights.safetensors")
    assert compute_model_fingerprint(directory) != compute_model_fingerprint("graph")
    assert compute_model_fingerprint(tmp_path / "ensemble") != compute_model_fingerprint("ensemble")
