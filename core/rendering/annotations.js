// Queries on the sentence views that view.py builds. An annotation is a mention or an event.

/** The values of `EventStatus` in Python. An event has a status only in the editor. */
export const Status = Object.freeze({
  SUGGESTED: "suggested",
  NEAR_MISS: "near miss",
  ACCEPTED: "accepted",
  CORRECTED: "corrected",
  ADDED: "added",
  REJECTED: "rejected",
});

export const STATUS_SYMBOLS = {
  [Status.SUGGESTED]: "?",
  [Status.NEAR_MISS]: "~",
  [Status.ACCEPTED]: "✓",
  [Status.CORRECTED]: "✎",
  [Status.ADDED]: "+",
  [Status.REJECTED]: "✕",
};

export const getStatusClass = (status) => status?.replace(" ", "-");

export const isEvent = (annotation) => Boolean(annotation?.trigger);
export const isSuggested = (event) => event.status === Status.SUGGESTED;
export const isNearMiss = (event) => event.status === Status.NEAR_MISS;
export const isRejected = (event) => event.status === Status.REJECTED;
export const isUndecided = (event) => isSuggested(event) || isNearMiss(event);
export const hasArgument = (event, targetId) => event.arguments.some(({ target }) => target === targetId);

/** Return a Map from each annotation's ID to `{annotation, sentenceIndex}`. */
export function indexAnnotations(sentences) {
  const annotationIndex = new Map();
  for (const [sentenceIndex, { mentions, events }] of sentences.entries()) {
    for (const annotation of [...mentions, ...events]) {
      annotationIndex.set(annotation.id, { annotation, sentenceIndex });
    }
  }
  return annotationIndex;
}

/** Return the index entry of the mention `id`, or of the trigger if `id` is an event. */
export const getAnchorEntry = (id, annotationIndex) =>
  annotationIndex.get(annotationIndex.get(id)?.annotation.trigger ?? id);

/** Return the Set of `id` and, recursively, the IDs of its trigger and arguments. */
export function collectSubtreeIds(id, annotationIndex, subtreeIds = new Set()) {
  const annotation = annotationIndex.get(id)?.annotation;
  if (!annotation || subtreeIds.has(id)) return subtreeIds;
  subtreeIds.add(id);
  if (isEvent(annotation)) subtreeIds.add(annotation.trigger);
  for (const { target } of annotation.arguments ?? []) collectSubtreeIds(target, annotationIndex, subtreeIds);
  return subtreeIds;
}
