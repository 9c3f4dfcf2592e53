import json
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from chinese_corpus import LINES, train_tagger
from click.testing import CliRunner
from sample_documents import build_sample_document, format_event_trees
from tiny_networks import create_tiny_encoder

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.documents.document import Span
from eventnest.core.engines.registry import load_model
from eventnest.core.engines.tagger.consistency import enforce_label_consistency
from eventnest.core.engines.tagger.network import TaggerNetwork, TaggerSettings
from eventnest.core.engines.tagger.tag_scheme import is_valid_transition
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.nn.encoder import load_pretrained_encoder
from eventnest.core.pipeline import Pipeline
from eventnest.train.config import PRESETS
from eventnest.train.workflows.training import train_model


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return create_tiny_encoder(tmp_path_factory.mktemp("encoder"), [build_sample_document()])


def test_the_crf_decodes_no_invalid_sequence_even_if_the_emissions_favor_one(encoder):
    crf = TaggerNetwork(
        *load_pretrained_encoder(encoder), load_built_in_schema(), TaggerSettings("events")
    ).crf
    scores = 100 * torch.randn(200, 12, crf.num_tags, generator=torch.Generator().manual_seed(0))
    scores[..., 2::2] += 200
    paths = crf.decode(scores, torch.ones(200, 12, dtype=torch.bool))
    assert any(tag and tag % 2 == 0 for path in paths for tag in path)
    assert all(is_valid_transition(*pair) for path in paths for pair in pairwise([0, *path]))


def test_all_occurrences_of_a_name_are_tagged_or_none():
    text = "Tax, Taxol, Tax, Tax-1 and Tax-1; B B1 B1 B1"
    tagged = [(Span(0, 3), "P"), (Span(17, 22), "Q"), (Span(36, 38), "P")]
    assert enforce_label_consistency(text, tagged) == [
        ((0, 3), "P"),
        ((12, 15), "P"),
        ((17, 22), "Q"),
        ((27, 32), "Q"),
    ]


@pytest.mark.parametrize(("preset", "recurrent_type"), [("proteins", "gru"), ("triggers", "none")])
def test_the_tagger_fits_proteins_and_triggers(encoder, tmp_path, preset, recurrent_type):
    config = replace(
        PRESETS[preset],
        base=encoder,
        epochs=80,
        learning_rate=0.02,
        recurrent_type=recurrent_type,
        hidden_size=16,
    )
    gold = build_sample_document()
    train_model([gold], tmp_path, config, load_built_in_schema(), log_message=len)
    pipeline = eventnest.load(tmp_path)
    assert compute_scores([(gold, pipeline(gold.text))], pipeline.event_model.task).total.f1 == 100


def test_chinese_flat_events_are_trained_extracted_and_scored(tmp_path):
    model_directory, gold_path = train_tagger(tmp_path), tmp_path / "corpus/train.json"
    invoke = CliRunner().invoke
    options = ["-o", str(tmp_path / "out"), "--model", str(model_directory), "--to", "duee"]
    assert invoke(main, ["extract", str(gold_path), *options]).exit_code == 0
    prediction_path = tmp_path / "out/events.duee.json"
    expected = list(map(format_event_trees, eventnest.read(gold_path)))
    assert list(map(format_event_trees, eventnest.read(prediction_path))) == expected
    result = invoke(main, ["evaluate", str(gold_path), str(prediction_path), "--task", "duee", "--json"])
    scores = json.loads(result.stdout)
    assert (scores["f1"], scores["macro_f1"]) == (100, 100)
    assert set(scores["types"]) == {"time", "place", "trigger", "other"}
    long_document = eventnest.load(model_directory)("\n".join(line["text"] for line in LINES * 40))
    assert len(long_document.events) == 3 * 40


def test_a_higher_recall_bias_tags_more_entities():
    tagger, entity_texts = load_model("proteins"), []
    for recall_bias in (-50, 0, 50):
        pipeline = Pipeline.from_model(
            tagger.with_settings(replace(tagger.settings, recall_bias=recall_bias))
        )
        entity_texts.append([entity.text for entity in pipeline("We saw STAT6").given_entities])
    assert entity_texts == [[], ["STAT6"], ["We", "saw", "STAT6"]]
