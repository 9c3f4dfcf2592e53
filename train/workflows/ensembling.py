"""The ensembling workflow: fits an ensemble's weights on papers that its members were not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from eventnest.core.documents.document import Document
from eventnest.core.engines.ensemble import Ensemble, EnsembleSettings, ProposalSet
from eventnest.core.engines.event_tree import build_event_trees
from eventnest.core.engines.lookup import CARD_FILE, format_model_reference, get_model_reference
from eventnest.core.engines.registry import load_model
from eventnest.core.errors import ValidationError
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import CORE_TASK, match_events
from eventnest.core.nn.batching import select_device
from eventnest.train.config import DEFAULT_TUNING_FRACTION
from eventnest.train.data import splits
from eventnest.train.data.gold import select_gold
from eventnest.train.data.papers import collect_identifiers
from eventnest.train.data.training_data import (
    has_training_record,
    read_training_identifiers,
    read_tuning_fraction,
)
from eventnest.train.optimization.calibration import calibrate_model, fit_logistic_regression
from eventnest.train.workflows.model_card import format_ensemble_card
from eventnest.train.workflows.output_directory import lock_model_directory


def train_ensemble(
    members: Sequence[str],
    documents: Sequence[Document],
    output_directory: Path,
    tuning_fraction: float | None = None,
    *,
    device: str | None = None,
    command: str = "",
    log_message: Callable[[str], None] = print,
) -> Counts:
    """Write an ensemble to `output_directory`, and return its counts on the tuning split.

    That split has the `documents` that no member was trained on. `tuning_fraction` restricts it to
    a fraction of the papers.
    """
    with lock_model_directory(output_directory):
        references = list(dict.fromkeys(map(get_model_reference, members)))
        if len(references) < 2:
            raise ValidationError("an ensemble needs two different models or more")
        model = Ensemble.from_settings(EnsembleSettings(references), select_device(device))
        held_out = _select_held_out(references, select_gold(documents, model, log_message), tuning_fraction)
        model.optimize_for_inference()
        proposal_sets = model.collect_proposals([document.strip_events() for document in held_out])
        weights = fit_ensemble_weights(model, held_out, proposal_sets)
        model = model.with_settings(EnsembleSettings(references, weights))
        trees = [proposals.merge_trees(model.predict_probability) for proposals in proposal_sets]
        model, counts = calibrate_model(model, held_out, trees)
        model = model.with_metadata(replace(model.metadata, name=output_directory.resolve().name))
        card = format_ensemble_card(model.name, references, command, counts)
        (output_directory / CARD_FILE).write_text(card, encoding="utf-8")
        model.save_manifest(output_directory)
        return counts


def _select_held_out(
    members: Sequence[str], documents: Sequence[Document], tuning_fraction: float | None
) -> list[Document]:
    trained_on = read_training_identifiers(*members)
    for member in members:
        if not has_training_record(member):
            # Assume that it was trained on all `documents` outside its tuning split.
            fractions = (read_tuning_fraction(member), tuning_fraction, DEFAULT_TUNING_FRACTION)
            fraction = next(value for value in fractions if value is not None)
            trained_on |= collect_identifiers(
                document
                for document in documents
                if not splits.is_in_tuning_split(splits.hash_name(document.name), fraction)
            )
    max_fraction = 1 if tuning_fraction is None else tuning_fraction
    _, held_out = splits.split_by_paper(
        documents, lambda name_hash: splits.is_in_tuning_split(name_hash, max_fraction), trained_on
    )
    event_count = sum(len(document.restrict_to_spans(document.finished).events) for document in held_out)
    if event_count < splits.MIN_TUNING_EVENTS:
        raise ValidationError(
            f"the tuning split needs {splits.MIN_TUNING_EVENTS} events or more in papers that no member was "
            f"trained on, and has {event_count}; add other gold, or train the members with a larger "
            "--tuning-share"
        )
    return held_out


def fit_ensemble_weights(
    model: Ensemble, gold_documents: Sequence[Document], proposal_sets: Sequence[ProposalSet]
) -> list[float]:
    """Return the logistic regression weights that predict which proposals match `gold_documents`."""
    features: list[list[float]] = []
    labels: list[bool] = []
    for gold, proposals in zip(gold_documents, proposal_sets, strict=True):
        prediction = model.build_prediction(gold.strip_events(), proposals.merge_trees(lambda _: 1.0), 0)
        trees = build_event_trees(prediction)
        for event, is_correct in match_events(gold, prediction, CORE_TASK).predicted:
            features.append(proposals.extract_features(trees[event.id]))
            labels.append(is_correct)
    return fit_logistic_regression(features, labels)


def replace_members(ensemble: str, members: Sequence[Path], output_directory: Path) -> Path:
    """Write a copy of `ensemble` to `output_directory`, with the same weights and its retrained `members`.

    `members` are siblings of `output_directory`, and are stored relative to it.
    """
    model = load_model(ensemble, "cpu", int8=False)
    references = [
        format_model_reference(member.resolve(), output_directory, output_directory.parent)
        for member in members
    ]
    model = model.with_settings(replace(model.settings, members=references))
    output_directory.mkdir(exist_ok=True)
    model.with_metadata(replace(model.metadata, name=output_directory.name)).save_manifest(output_directory)
    return output_directory
