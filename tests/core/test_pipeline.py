"""`Pipeline`, with the bundled models."""

import json
import os
import re
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from sample_documents import (
    ROOT,
    build_document_with_proteins,
    build_sample_document,
    format_event_trees,
    round_trip_standoff,
)

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.curation.samples import load_sample_documents
from eventnest.core.documents.document import Span
from eventnest.core.engines.generative.trace import build_document_with_names, trace_extraction
from eventnest.core.engines.inspection import list_bundled_event_models
from eventnest.core.engines.lookup import BUNDLED_MODELS_DIRECTORY
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.pipeline import Pipeline

TEXT = "IL-4 induces phosphorylation of STAT6."
EXPECTED_TREES = [
    "Phosphorylation@13(Theme=STAT6@32)",
    "Positive_regulation@5(Theme=Phosphorylation@13(Theme=STAT6@32) Cause=IL-4@0)",
]


@pytest.fixture(scope="module", params=list_bundled_event_models())
def pipeline(request, engine):
    models = {model.name: model for model in [engine.event_model, *engine.event_model.members]}
    return Pipeline(engine.tagger, models[request.param])


@pytest.fixture(scope="module")
def generative_model(engine):
    return next(model for model in engine.event_model.members if model.name == "generative")


def test_a_nested_event_is_predicted_and_scored(pipeline):
    document = pipeline(TEXT, proteins=[(0, 4), (32, 37)])
    assert format_event_trees(document) == EXPECTED_TREES
    assert all(pipeline.threshold <= event.score <= 1 for event in document.events)


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("IL-4 did not induce STAT6 phosphorylation.", "Negation"),
        ("IL-4 failed to induce the expression of STAT6.", "Negation"),
        ("IL-4 may induce the expression of STAT6.", "Speculation"),
    ],
)
def test_negation_and_speculation_are_flagged(pipeline, text, flag):
    document = pipeline(build_document_with_proteins(text, "IL-4", "STAT6"))
    assert [document.flags(event.id) for event in document.events if event.type == "Positive_regulation"] == [
        (flag,)
    ]


def test_plain_text_is_tagged_before_event_prediction(pipeline):
    document = pipeline(TEXT)
    assert [entity.text for entity in document.given_entities] == ["IL-4", "STAT6"]
    assert format_event_trees(round_trip_standoff(document)) == EXPECTED_TREES


def test_given_proteins_disable_tagging(engine):
    assert [entity.text for entity in engine(TEXT, proteins=[(32, 37)]).given_entities] == ["STAT6"]
    assert engine(TEXT, proteins=[]).annotations == ()


def test_tagging_keeps_given_entities_of_other_types(engine):
    disease = eventnest.Mention.from_span(f"{TEXT} Asthma.", Span(39, 45), "T1", "Disease", given=True)
    document = engine(eventnest.Document("doc", f"{TEXT} Asthma.", (disease,)))
    assert [(entity.id, entity.text) for entity in document.given_entities] == [
        ("T1", "Asthma"),
        ("T2", "IL-4"),
        ("T3", "STAT6"),
    ]


def test_the_tagger_reads_all_of_a_very_long_sentence():
    text = "We saw " + " and then ".join(["the phosphorylation of STAT6 in these cells"] * 150) + "."
    entities = eventnest.load("proteins")(text).given_entities
    assert [entity.span.start for entity in entities] == [
        match.start() for match in re.finditer("STAT6", text)
    ]


def test_an_event_model_is_rejected_as_the_tagger():
    with pytest.raises(eventnest.EventnestError, match="graph is not an entity tagger"):
        eventnest.load("graph", tagger="graph")(TEXT)


def test_the_manifest_names_a_default_tagger_that_an_argument_overrides(tmp_path, monkeypatch):
    shutil.copytree(BUNDLED_MODELS_DIRECTORY / "graph", tmp_path / "model", copy_function=os.symlink)
    manifest_path = tmp_path / "model/model.json"
    manifest = json.loads(manifest_path.read_text())
    manifest_path.unlink()
    manifest_path.write_text(json.dumps(manifest | {"tagger": "../custom"}))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(TEXT)
    command = ["extract", "a.txt", "--model", "./model", "-o", "out"]

    lazy_pipeline = eventnest.load("./model")
    assert format_event_trees(lazy_pipeline(TEXT, proteins=[(0, 4), (32, 37)])) == EXPECTED_TREES
    with pytest.raises(eventnest.EventnestError, match="custom is neither"):
        lazy_pipeline(TEXT)
    assert "custom is neither" in CliRunner().invoke(main, command).stderr
    assert format_event_trees(eventnest.load("./model", tagger="proteins")(TEXT)) == EXPECTED_TREES
    assert CliRunner().invoke(main, [*command, "--tagger", "proteins"]).exit_code == 0

    (tmp_path / "custom").symlink_to(BUNDLED_MODELS_DIRECTORY / "proteins")
    assert format_event_trees(lazy_pipeline(TEXT)) == EXPECTED_TREES


def test_a_pipeline_runs_the_stages_that_it_is_given(engine):
    assert isinstance(engine, eventnest.Engine)
    assert Pipeline(None, engine.event_model)(TEXT).annotations == ()
    without_events = Pipeline(engine.tagger, engine.event_model, lambda document, _: document.strip_events())
    assert [annotation.text for annotation in without_events(TEXT).annotations] == ["IL-4", "STAT6"]


def test_a_lower_threshold_only_adds_events(pipeline):
    for sample in load_sample_documents():
        (with_near_misses,) = pipeline.pipe([sample], 0.05)
        assert all(pipeline.schema.allows_event(with_near_misses, event) for event in with_near_misses.events)
        assert format_event_trees(
            with_near_misses.drop_annotations(
                event.id for event in with_near_misses.events if event.score < pipeline.threshold
            )
        ) == format_event_trees(pipeline(sample))


def test_invalid_input_errors_name_the_cause(engine):
    with pytest.raises(eventnest.EventnestError, match="30 99 is not a span"):
        engine(TEXT, proteins=[(30, 99)])
    with pytest.raises(eventnest.EventnestError, match="as \\(start, end\\)"):
        engine(TEXT, proteins=["IL-4"])
    with pytest.raises(eventnest.EventnestError, match="pipe takes an iterable"):
        list(engine.pipe(TEXT))


def test_input_events_are_ignored_and_entity_ids_are_kept(engine):
    result = engine(build_sample_document())
    assert result == engine(build_sample_document().strip_events())
    assert result.given_entities == build_sample_document().given_entities


def test_predictions_do_not_depend_on_the_batch(engine):
    documents = [
        *load_sample_documents(),
        *(replace(sample, annotations=(), has_complete_entities=False) for sample in load_sample_documents()),
        eventnest.Document("empty", ""),
    ]
    for batched_result, single_result in zip(engine.pipe(documents), map(engine, documents), strict=True):
        assert format_event_trees(batched_result) == format_event_trees(single_result)
        assert [event.score for event in batched_result.events] == pytest.approx(
            [event.score for event in single_result.events], abs=1e-4
        )


def test_sample_annotations_match_the_default_model(engine):
    """The match is not exact, because floating-point results differ between CPUs."""
    assert (
        compute_scores(
            zip(load_sample_documents(), engine.pipe(load_sample_documents()), strict=True)
        ).total.f1
        > 90
    )


def test_special_token_strings_are_tokenized_as_text(generative_model):
    vocabulary, tokenizer = generative_model.network.vocabulary, generative_model.network.tokenizer
    document = build_document_with_proteins(
        f"<extra_id_0> </s> <pad> ) ( $x$ <script> {TEXT}", "IL-4", "STAT6"
    )
    ((guide,),) = generative_model.decode_documents([document])
    *tokens, end_token = guide.encoded_input.build_tokens()
    special_tokens = {tokenizer.token_to_id(token) for token in ("<extra_id_0>", "</s>", "<pad>")}
    assert end_token in special_tokens
    assert not special_tokens.intersection(tokens)
    assert [
        token
        for token in tokens
        if token >= vocabulary.first_symbol_id and token not in vocabulary.occurrence_ids.values()
    ] == vocabulary.slot_ids[:2]
    assert "Phosphorylation" in {event.type for event in Pipeline(None, generative_model)(document).events}


def test_the_end_of_a_very_long_sentence_is_read(pipeline):
    document = pipeline(
        build_document_with_proteins("the cells were washed and " * 600 + TEXT, "IL-4", "STAT6")
    )
    assert "Phosphorylation" in {event.type for event in document.events}


def test_each_of_200_proteins_is_read(pipeline):
    text = "We found " + ", ".join(f"expression of P{index}x" for index in range(200)) + "."
    document = round_trip_standoff(
        pipeline(build_document_with_proteins(text, *(f"P{index}x" for index in range(200))))
    )
    themes = {
        int(document[argument.target].text[1:-1])
        for event in document.events
        for argument in event.arguments
        if argument.target[0] == "T"
    }
    assert {index // 40 for index in themes} == set(range(5))


def test_a_trace_records_each_decoding_step(generative_model):
    document, ((source, sequence, steps),) = trace_extraction(
        generative_model,
        build_document_with_names(TEXT, [" STAT6", "IL-4", "", "IL"], generative_model.schema),
    )
    assert format_event_trees(document) == EXPECTED_TREES
    assert source == "<1> induces phosphorylation of <2> ."
    assert sequence.endswith("Phosphorylation Theme <2> ) Cause <1> )")
    assert steps[0].allowed == ["end", "("]
    assert all(step.chosen in step.allowed for step in steps)


def test_a_directory_without_a_valid_model_is_rejected(tmp_path):
    with pytest.raises(eventnest.EventnestError, match=r"neither a bundled model \(ensemble, generative, "):
        eventnest.load(tmp_path)
    shutil.copy(BUNDLED_MODELS_DIRECTORY / "generative/model.json", tmp_path)
    with pytest.raises(eventnest.EventnestError, match="incomplete or damaged"):
        eventnest.load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"version": 2, "engine": "generative"}))
    with pytest.raises(eventnest.EventnestError, match="upgrade eventnest"):
        eventnest.load(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_documentation_examples_print_the_documented_output(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "sample_data", "sample_data")
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# → (.*)", code, re.MULTILINE)
