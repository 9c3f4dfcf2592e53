"""No model is scored, tuned or combined on a paper that it was trained on."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from sample_documents import write_files
from tiny_models import build_corpus, build_gold, build_tiny_config, complete_round

import eventnest
from eventnest.app.cli.main import main
from eventnest.core.curation.importing import import_documents
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.data import splits
from eventnest.train.data.training_data import exclude_training_documents
from eventnest.train.retraining.rounds import RoundManager
from eventnest.train.workflows import ensembling
from eventnest.train.workflows.training import train_model


@pytest.fixture(autouse=True)
def allow_small_tuning_split(monkeypatch):
    monkeypatch.setattr(splits, "MIN_TUNING_EVENTS", 1)


def get_names(documents):
    return {document.name for document in documents}


def train_tiny_model(documents, output, extra=(), **overrides):
    config = build_tiny_config(output.parent, **overrides)
    return train_model(
        documents, output, config, load_built_in_schema(), extra_documents=extra, log_message=len
    )


def remove_recorded_split(directory):
    manifest = json.loads((directory / "model.json").read_text())
    manifest.pop("trained_on", None)
    (directory / "model.json").write_text(json.dumps(manifest))


def test_documents_that_share_an_id_or_a_text_are_in_the_same_split():
    papers = [
        [
            build_gold(f"PMC-{index}-01-Introduction"),
            build_gold(f"PMID-{pmid}"),
            build_gold(str(pmid)),
            build_gold(f"copy-{index}", text_id=f"PMID-{pmid}"),
            build_gold(f"PMC-{index}_PMID-{pmid}"),
        ]
        for index, pmid in enumerate(range(5000, 5040), 1)
    ]
    documents = [document for paper in papers for document in paper]
    held_out = get_names(splits.split_for_tuning(documents, 0.5)[1])
    assert {len(get_names(paper) & held_out) for paper in papers} == {0, 5}
    assert get_names(splits.split_for_tuning(documents[::-1], 0.5)[1]) == held_out


def test_extra_documents_of_a_held_out_paper_are_excluded(tmp_path):
    documents = build_corpus(12)
    extra = [build_gold(f"PMC-{index}_{document.name}") for index, document in enumerate(documents)]
    card = train_tiny_model(documents, tmp_path / "model", extra, tuning_fraction=0.5)
    assert card.held_out
    assert {document.name.split("_")[1] for document in card.extra} == get_names(card.training)


def test_the_training_papers_of_the_base_are_not_held_out(tmp_path):
    documents = build_corpus(20)
    base = train_tiny_model(documents, tmp_path / "base", tuning_fraction=0.2)
    continued = train_tiny_model(
        documents, tmp_path / "continued", base=str(tmp_path / "base"), tuning_fraction=0.5
    )
    assert base.held_out
    assert continued.held_out == base.held_out


def test_a_round_does_not_hold_out_the_training_papers_of_an_earlier_round(tiny_project):
    abstracts = build_corpus(10)
    import_documents(tiny_project, abstracts, reviewed=True)
    first = complete_round(tiny_project)
    RoundManager(tiny_project).promote_round(first)
    full_texts = [build_gold(f"PMC-{index}_{document.name}") for index, document in enumerate(abstracts)]
    import_documents(tiny_project, full_texts, reviewed=True)
    assert complete_round(tiny_project).result.held_out_count == 2 * first.result.held_out_count > 0


@pytest.mark.parametrize("is_recorded", [True, False])
def test_ensemble_weights_are_fitted_on_papers_that_no_member_was_trained_on(
    tmp_path, monkeypatch, is_recorded
):
    documents = build_corpus(100)
    eventnest.write(documents, tmp_path / "gold")
    fractions = {"wide": 0.5, "narrow": 0.03, "none": 0}
    cards = {
        name: train_tiny_model(documents, tmp_path / name, tuning_fraction=fractions[name])
        for name in fractions
    }
    for name in () if is_recorded else fractions:
        remove_recorded_split(tmp_path / name)
    fitted_documents = []
    monkeypatch.setattr(
        ensembling,
        "fit_ensemble_weights",
        lambda model, gold_documents, proposal_sets: fitted_documents.extend(gold_documents) or [0.0] * 7,
    )

    def combine_with(name):
        members = ["--model", str(tmp_path / "wide"), "--model", str(tmp_path / name)]
        output = str(tmp_path / f"with-{name}")
        return CliRunner().invoke(main, ["combine", str(tmp_path / "gold"), *members, "-o", output])

    assert combine_with("narrow").exit_code == 0
    assert get_names(fitted_documents) == get_names(cards["narrow"].held_out)
    refusal = combine_with("none")
    assert (refusal.exit_code, (tmp_path / "with-none").exists()) == (1, False)
    assert "--tuning-share" in refusal.stderr


@pytest.mark.parametrize("is_recorded", [True, False])
def test_the_training_text_of_a_round_is_recognized_under_any_name(tiny_project, tiny_models, is_recorded):
    tiny_project.configure(model=tiny_models["pair"])
    documents = [build_gold(f"note-{index}") for index in range(10)]
    import_documents(tiny_project, documents, reviewed=True)
    round = complete_round(tiny_project)
    for path in () if is_recorded else round.directory.glob("*/model.json"):
        remove_recorded_split(path.parent)
    renamed = [replace(document, name=f"renamed-{document.name}") for document in documents]
    assert len(exclude_training_documents(round.result.model, renamed)) == round.result.held_out_count > 0
    homonyms = [build_gold(document.name, text_id="other text") for document in documents]
    assert exclude_training_documents(round.result.model, homonyms) == homonyms


def test_predictions_are_used_only_as_extra_documents(tmp_path, tiny_models):
    gold, predictions = tmp_path / "gold", tmp_path / "predictions"
    eventnest.write(build_corpus(2), gold)
    eventnest.write(
        [document.mark_predicted() for document in build_corpus(3, first_pmid=2_000_000)], predictions
    )

    def invoke_train(output_name, *arguments):
        options = ["--base", tiny_models["first"], "--epochs", "1", "-o", tmp_path / output_name]
        return CliRunner().invoke(main, list(map(str, ["train", *arguments, *options])))

    refusal = invoke_train("refused", predictions)
    assert (refusal.exit_code, (tmp_path / "refused").exists()) == (1, False)
    assert "--extra" in refusal.stderr
    mixed = invoke_train("mixed", gold, predictions).stderr
    assert "Left out 3 documents of model predictions" in mixed
    assert "Training documents: 2," in mixed
    assert "Extra documents: 3, with 3 events" in invoke_train("extra", gold, "--extra", predictions).stderr


def test_a_text_with_an_empty_ann_file_is_not_a_negative_example(tmp_path):
    eventnest.write(build_corpus(2), tmp_path / "gold")
    write_files(tmp_path / "brat", {"unread.txt": "We saw phosphorylation of STAT6.", "unread.ann": ""})
    card = train_tiny_model(eventnest.read(tmp_path / "gold", tmp_path / "brat"), tmp_path / "model")
    assert get_names(card.training) == get_names(build_corpus(2))


@pytest.mark.parametrize("model", ["ensemble", "proteins"])
def test_the_bundled_models_record_their_training_papers(extract_public_archive, model):
    documents = eventnest.read(
        *(extract_public_archive(f"corpora/{name}") / name / "train" for name in ("ge09", "ge13"))
    )
    assert exclude_training_documents(model, documents) == splits.split_for_tuning(documents, 0.06)[1]
