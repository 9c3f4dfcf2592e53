"""Delta encoding of a document's sentence views, which sentence_cache.js decodes."""

from collections.abc import Mapping
from uuid import uuid4

from eventnest.app.components.graph import build_event_graph
from eventnest.core.rendering.view import View, index_annotation_views
from eventnest.core.review.state import EventStatus

# Less than `MAX_CACHED_VERSIONS` in sentence_cache.js, so that the browser has every base version in use.
_MAX_CACHED_VERSIONS = 4
_INACTIVE_STATUSES = (EventStatus.REJECTED, EventStatus.NEAR_MISS)


class SentenceVersionCache:
    """The latest versions of the sentence views that were sent to one tab."""

    def __init__(self) -> None:
        self._sentences_by_version: dict[str, list[View]] = {}

    def build_delta(
        self, sentences: list[View], base_version: str | None, type_styles: Mapping[str, View]
    ) -> View:
        """Cache `sentences` as a new version, and return those that differ from `base_version`.

        Each gets its event graph. If `base_version` is not cached, the delta contains all sentences.
        """
        base_sentences = self._sentences_by_version.get(base_version or "", [])
        version = uuid4().hex
        entries = [*self._sentences_by_version.items(), (version, sentences)]
        self._sentences_by_version = dict(entries[-_MAX_CACHED_VERSIONS:])
        annotations = index_annotation_views(sentences)
        changed_sentences = {}
        for index, sentence in enumerate(sentences):
            # A sentence's graph also depends on the arguments that it has in other sentences.
            if base_sentences[index : index + 1] != [sentence] or _has_external_argument(sentence):
                events = [event for event in sentence["events"] if event["status"] not in _INACTIVE_STATUSES]
                graph = build_event_graph(events, annotations, type_styles) if events else None
                changed_sentences[index] = sentence | {"graph": graph}
        return {
            "version": version,
            "baseVersion": base_version if base_sentences else None,
            "sentenceCount": len(sentences),
            "changedSentences": changed_sentences,
        }


def _has_external_argument(sentence: View) -> bool:
    annotations = index_annotation_views([sentence])
    return any(
        argument["target"] not in annotations
        for event in sentence["events"]
        for argument in event["arguments"]
    )
