"""The model card: a README that records a model's training data, settings and scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from eventnest.core.documents.document import Document
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import CORE_TASK
from eventnest.train.config import TrainingConfig

_METRIC_DESCRIPTIONS = {
    CORE_TASK: "approximate, without sites and locations",
    "entities": "exact spans",
    "triggers": "approximate spans",
    "duee": "DuEE's metric",
}


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    name: str
    config: TrainingConfig
    command: str
    training: Sequence[Document]
    held_out: Sequence[Document]
    extra: Sequence[Document]
    task: str
    # What `dropped_event_counts` counts: "event" or "span".
    annotation_name: str
    # The annotations that the engine's encoding cannot represent, by reason.
    dropped_event_counts: Counter[str]
    # The score of the training events after encoding and decoding them.
    round_trip_f1: float | None
    tuning_counts: Counts | None = None
    elapsed_seconds: float = 0.0
    device: str = "cpu"

    def count_annotations(self, documents: Sequence[Document]) -> Counter[str]:
        """Count the events, or for an entity tagger the entities, in the finished text of `documents`."""
        gold_documents = (document.restrict_to_spans(document.finished) for document in documents)
        return Counter(
            annotation.type
            for gold in gold_documents
            for annotation in (gold.given_entities if self.task == "entities" else gold.events)
        )

    def format_data_summary(self) -> str:
        lines = [
            f"Training documents: {self._format_size(self.training)}. "
            f"Held out for tuning: {len(self.held_out):,}."
        ]
        if self.extra:
            lines.append(f"Extra documents: {self._format_size(self.extra)}.")
        if self.round_trip_f1 is not None:
            lines.append(
                f"After encoding and decoding, the training events score F1 {self.round_trip_f1:.1f}."
            )
        if self.dropped_event_counts:
            lines += ["Annotations that the encoding cannot fully represent, by reason:", ""]
            lines += [
                f"- {count:,}: the {self.annotation_name} {reason}"
                for reason, count in self.dropped_event_counts.most_common()
            ]
        return "\n".join(lines)

    def format_markdown(self) -> str:
        base = _format_model_name(self.config.base)
        sections = [
            f"# {self.name}",
            f"An eventnest model of the {self.config.engine_name} engine, trained from `{base}`.",
            "## Data",
            self.format_data_summary(),
            _format_table(
                "type", "training examples", dict(self.count_annotations(self.training).most_common())
            ),
            "## Training",
            *([f"    {self.command}"] if self.command else []),
            f"Training took {self.elapsed_seconds / 3600:.2f} hours on {self.device}.",
            _format_table("setting", "value", self._get_effective_settings()),
            "## Scores",
            format_score_summary(self.tuning_counts, self.task),
        ]
        return "\n\n".join(sections) + "\n"

    def _format_size(self, documents: Sequence[Document]) -> str:
        noun = "entities" if self.task == "entities" else "events"
        return f"{len(documents):,}, with {self.count_annotations(documents).total():,} {noun}"

    def _get_effective_settings(self) -> dict[str, object]:
        settings: dict[str, object] = {"engine": self.config.engine_name, **self.config.serialize()}
        settings["base"] = _format_model_name(self.config.base)
        if not self.extra:
            del settings["extra_epochs"]
        if not settings.get("narrow"):
            settings.pop("narrow", None)
        return settings


def format_score_summary(tuning_counts: Counts | None, task: str = CORE_TASK) -> str:
    if not tuning_counts:
        return "No tuning split was held out, so this model has not been scored."
    return (
        f"On the tuning split ({_METRIC_DESCRIPTIONS[task]}): precision {tuning_counts.precision:.1f}, "
        f"recall {tuning_counts.recall:.1f}, F1 {tuning_counts.f1:.1f}."
    )


def format_ensemble_card(name: str, members: Sequence[str], command: str, tuning_counts: Counts) -> str:
    member_list = ", ".join(f"`{member}`" for member in members)
    sections = [
        f"# {name}",
        f"An ensemble of the eventnest models {member_list}. Their cards list their training data.",
        *(["## Training", f"    {command}"] if command else []),
        "## Scores",
        f"{format_score_summary(tuning_counts)} The weights were fitted on that split, so these scores are "
        "optimistic.",
    ]
    return "\n\n".join(sections) + "\n"


def _format_model_name(model: str) -> str:
    """Shorten an absolute path to its last component, and return any other name unchanged."""
    return Path(model).name if Path(model).is_absolute() else model


def _format_table(key_heading: str, value_heading: str, rows: Mapping[str, object]) -> str:
    lines = [f"| {key_heading} | {value_heading} |", "| --- | --- |"]
    return "\n".join([*lines, *(f"| {key} | {value} |" for key, value in rows.items())])
