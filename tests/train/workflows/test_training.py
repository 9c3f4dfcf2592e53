"""The training workflow, on tiny networks and on the bundled models."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner
from sample_documents import build_document, build_sample_document, format_event_trees
from tiny_networks import create_tiny_encoder, create_tiny_t5

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.generative.network import GenerativeNetwork
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.config import PRESETS, GenerativeConfig
from eventnest.train.data.papers import get_split_key
from eventnest.train.data.splits import split_for_tuning
from eventnest.train.tasks.generative.curriculum import STAGES
from eventnest.train.workflows.output_directory import CHECKPOINT_FILE
from eventnest.train.workflows.training import train_model


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return GenerativeConfig(
        base=create_tiny_t5(tmp_path_factory.mktemp("t5")),
        curriculum_epochs=(3, 3, 3),
        epochs=150,
        learning_rate=5e-3,
    )


@pytest.mark.parametrize(("input_form", "event_order"), [("A", "position"), ("B", "type"), ("C", "position")])
def test_each_form_learns_through_all_four_stages(config, tmp_path, input_form, event_order):
    stages = []
    config = replace(config, input_form=input_form, event_order=event_order)
    train_model(
        [build_sample_document()],
        tmp_path,
        config,
        load_built_in_schema(),
        log_message=len,
        on_progress=lambda progress: stages.append(progress.stage),
    )
    assert tuple(dict.fromkeys(stages)) == (*STAGES, "events")
    assert format_event_trees(eventnest.load(tmp_path)(build_sample_document())) == format_event_trees(
        build_sample_document()
    )
    assert not (tmp_path / CHECKPOINT_FILE).exists()


def test_the_graph_engine_learns_on_any_encoder_with_extra_documents(tmp_path):
    lines = [
        "T1 Protein AKT1",
        "T2 Gene_expression makes",
        "E1 Gene_expression:T2 Theme:T1",
        "M1 Negation E1",
    ]
    extra = build_document("No cell makes AKT1.", *lines, name="extra")
    base = create_tiny_encoder(tmp_path / "encoder", [build_sample_document(), extra])
    config = replace(
        PRESETS["graph"],
        base=base,
        extra_epochs=150,
        epochs=5,
        learning_rate=3e-3,
        encoder_learning_rate_scale=1,
    )
    train_model(
        [build_sample_document()],
        tmp_path / "model",
        config,
        load_built_in_schema(),
        extra_documents=[extra],
        log_message=len,
    )
    pipeline = eventnest.load(tmp_path / "model")
    assert [format_event_trees(pipeline(document)) for document in (build_sample_document(), extra)] == [
        format_event_trees(build_sample_document()),
        format_event_trees(extra),
    ]
    assert pipeline.event_model.metadata.example_counts["Gene_expression"] == 1


def test_a_t5_with_an_untied_output_layer_survives_saving(tmp_path):
    base = create_tiny_t5(tmp_path / "t5", tie_word_embeddings=False, feed_forward_proj="gated-gelu")
    network = GenerativeNetwork.from_t5(base, load_built_in_schema())
    network.save(tmp_path)
    ids = torch.tensor([[5, 6, network.vocabulary.open_id]])
    expected, actual = (
        version.t5(input_ids=ids, decoder_input_ids=ids).logits
        for version in (network, GenerativeNetwork.load(tmp_path))
    )
    assert not torch.equal(network.t5.lm_head.weight, network.t5.shared.weight)
    assert (expected - actual).norm() < 0.05 * expected.norm()


def test_a_killed_run_resumes_to_the_same_weights(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    eventnest.write(build_sample_document(), "gold")
    options = [
        "train",
        "gold",
        "--preset",
        "generative",
        "--base",
        config.base,
        "--epochs",
        "60",
        "--save-every",
        "0",
    ]
    with subprocess.Popen([sys.executable, "-m", "eventnest", *options, "-o", "interrupted"]) as process:
        while not (tmp_path / "interrupted" / CHECKPOINT_FILE).exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    with pytest.raises(eventnest.EventnestError):
        eventnest.load("interrupted")
    assert (
        "other data or settings"
        in CliRunner().invoke(main, [*options, "-o", "interrupted", "--seed", "1"]).stderr
    )
    assert "Resuming after step" in CliRunner().invoke(main, [*options, "-o", "interrupted"]).stderr
    assert "events, epoch 60" in CliRunner().invoke(main, [*options, "-o", "uninterrupted"]).stderr
    assert (tmp_path / "interrupted/weights.safetensors").read_bytes() == (
        tmp_path / "uninterrupted/weights.safetensors"
    ).read_bytes()
    assert "already holds a model" in CliRunner().invoke(main, [*options, "-o", "uninterrupted"]).stderr


def test_an_exported_zip_is_valid_training_input(config, project, tmp_path):
    document_id, _ = import_documents(
        project, [build_sample_document("partly"), build_sample_document("untouched")]
    ).new
    project.apply(document_id, "finish", sentence=0)
    export_project(project, tmp_path / "work.zip", "standoff", draft=True)
    options = [
        "--preset",
        "generative",
        "--base",
        config.base,
        "--epochs",
        "1",
        "-o",
        str(tmp_path / "model"),
    ]
    result = CliRunner().invoke(main, ["train", str(tmp_path / "work.zip"), *options])
    assert result.exit_code == 0, result.output
    assert "Training documents: 1, with 2 events" in (tmp_path / "model/README.md").read_text()


@pytest.mark.parametrize("base", ["generative", "graph"])
def test_a_bundled_base_model_learns_a_new_type(tmp_path, base):
    lines = ["T1 Protein AKT1", "T2 Glow glows", "E1 Glow:T2 Theme:T1"]
    documents = [build_sample_document(), build_document("AKT1 glows in the dark.", *lines)]
    config = replace(PRESETS["new-domain"], base=base, epochs=25)
    train_model(
        documents, tmp_path, config, load_built_in_schema() | Schema.infer(documents), log_message=len
    )
    assert [format_event_trees(document) for document in eventnest.load(tmp_path).pipe(documents)] == [
        format_event_trees(document) for document in documents
    ]


def test_the_tuning_split_groups_by_paper_and_sets_the_threshold(config, tmp_path):
    documents = [
        replace(
            build_sample_document(f"PMC-{paper}-0{part}-Results"),
            text=f"{build_sample_document().text} Figure {paper}.{part}.",
        )
        for paper in range(100)
        for part in range(2)
    ]
    training, held_out = split_for_tuning(documents, 0.5)
    assert held_out
    assert not {get_split_key(document.name) for document in training} & {
        get_split_key(document.name) for document in held_out
    }
    assert split_for_tuning(documents[:20], 0.5) == (documents[:20], [])
    config = replace(config, curriculum_epochs=(0, 0, 0), epochs=14, tuning_fraction=0.5)
    assert (
        train_model(documents, tmp_path, config, load_built_in_schema(), log_message=len).tuning_counts.f1
        == 100
    )


def test_missing_gold_and_an_invalid_base_are_rejected(config, tmp_path):
    with pytest.raises(eventnest.EventnestError, match="nothing to train on"):
        train_model([build_sample_document().strip_events()], tmp_path, config, load_built_in_schema())
    with pytest.raises(eventnest.EventnestError, match="cannot be loaded as a T5"):
        train_model(
            [build_sample_document()],
            tmp_path / "out",
            replace(config, base=str(tmp_path)),
            load_built_in_schema(),
        )
