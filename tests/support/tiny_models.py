"""Trained tiny models and distinct gold documents, for tests of training and retraining."""

import json
from dataclasses import replace

from sample_documents import build_document
from tiny_networks import create_tiny_encoder

from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.config import PRESETS, TaggerConfig
from eventnest.train.retraining.rounds import RoundManager
from eventnest.train.retraining.runner import run_round
from eventnest.train.workflows.training import train_model


def build_gold(name, text_id=None):
    """Return a document with one event. Its text is unique to `text_id`, which defaults to `name`."""
    lines = ["T1 Protein STAT6", "T2 Phosphorylation phosphorylation", "E1 Phosphorylation:T2 Theme:T1"]
    return build_document(f"We saw phosphorylation of STAT6 in {text_id or name}.", *lines, name=name)


def build_corpus(document_count, first_pmid=1_000_000):
    return [build_gold(f"PMID-{first_pmid + index}") for index in range(document_count)]


def build_tiny_config(directory, preset="graph", **overrides):
    base = create_tiny_encoder(directory / "encoder", [build_gold("seed")])
    config = replace(PRESETS[preset], base=base, epochs=1)
    if isinstance(config, TaggerConfig):
        config = replace(config, hidden_size=8)
    return replace(config, **overrides)


def train_tiny_models(directory):
    """Return the paths of an ensemble of two graph models, its first member, and a protein tagger."""
    documents = [build_gold(f"seed-{index}") for index in range(10)]
    for name, preset in (("first", "graph"), ("second", "graph"), ("tagger", "proteins")):
        train_model(
            documents,
            directory / name,
            build_tiny_config(directory, preset),
            load_built_in_schema(),
            log_message=len,
        )
    manifest = {
        "version": 1,
        "engine": "ensemble",
        "name": "pair",
        "settings": {"members": [str(directory / "first"), str(directory / "second")], "weights": [0.2] * 7},
        "calibration": {"slope": 1.0, "bias": 0.0, "threshold": 0.35},
        "examples": {},
    }
    (directory / "pair").mkdir()
    (directory / "pair/model.json").write_text(json.dumps(manifest))
    return {name: str(directory / name) for name in ("pair", "first", "tagger")}


def complete_round(project):
    round = RoundManager(project).begin_round()
    with round.acquire_lock():
        run_round(round, "cpu", lambda status: None)
    return round
