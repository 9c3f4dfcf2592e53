"""Inter-annotator agreement: one curator's events scored against another's, in sentences both finished."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations

from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import assignment
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import CORE_TASK, compute_scores


@dataclass
class Agreement:
    """The counts of one pair of curators, with the first curator's events as gold."""

    sentence_count: int = 0
    by_type: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))

    @property
    def total(self) -> Counts:
        return sum(self.by_type.values(), Counts())


def compute_agreement(project: Project) -> dict[tuple[str, str], Agreement]:
    """Return the agreement of each pair of curators. A type that only one of the two uses counts too."""
    version_counts = Counter(
        version.source_id for version in assignment.list_versions(project) if version.finished_count
    )
    agreements: dict[tuple[str, str], Agreement] = defaultdict(Agreement)
    for document_id, version_count in version_counts.items():
        if not document_id or version_count < 2:
            continue
        reviews = VersionComparison.load(project, document_id).curator_reviews
        for first_curator, second_curator in combinations(sorted(reviews), 2):
            first, second = reviews[first_curator], reviews[second_curator]
            if common_sentences := first.finished & second.finished:
                gold = replace(first.document, finished=first.merge_sentence_spans(common_sentences))
                agreement = agreements[first_curator, second_curator]
                agreement.sentence_count += len(common_sentences)
                for event_type, counts in compute_scores(
                    [(gold, second.document)], CORE_TASK
                ).by_type.items():
                    agreement.by_type[event_type] += counts
    return dict(sorted(agreements.items()))
