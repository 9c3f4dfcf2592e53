// The editor's state: the server's document with the pending actions applied, and the selection.

import {
  hasArgument,
  indexAnnotations,
  isEvent,
  isNearMiss,
  isRejected,
  isSuggested,
  isUndecided,
  Status,
} from "#rendering/annotations.js";

export class EditorState {
  document = null;
  sentences = [];
  annotationIndex = new Map();
  currentSentenceIndex = 0;
  /** The ID of the selected event or mention, or null. */
  selectedId = null;
  /** The selected text as `{sentenceIndex, start, end, anchorSpan}`, or null. */
  textSelection = null;
  /** Whether the current sentence lists its near misses. */
  showsNearMisses = false;

  setDocument(document, pendingActions) {
    this.document = document;
    this.sentences = [...document.sentences];
    this.annotationIndex = indexAnnotations(this.sentences);
    for (const action of pendingActions) {
      if (action.documentId === document.id) this.#applyOptimisticUpdate(action);
    }
    this.currentSentenceIndex = Math.max(0, Math.min(this.currentSentenceIndex, this.sentences.length - 1));
    if (!this.annotationIndex.has(this.selectedId)) this.selectedId = null;
  }

  /** Apply the direct effect of an action. Effects on other annotations arrive with the reply. */
  #applyOptimisticUpdate({ operation, parameters }) {
    const { id, on: isEnabled } = parameters;
    switch (operation) {
      case "accept":
        this.updateEvent(id, (event) => ({
          status: isUndecided(event) || isRejected(event) ? Status.ACCEPTED : event.status,
          isUnsure: false,
        }));
        break;
      case "reject":
        this.updateEvent(id, () => ({ status: Status.REJECTED }));
        break;
      case "mark_unsure":
        this.updateEvent(id, () => ({ isUnsure: isEnabled }));
        break;
      case "set_flag":
        this.updateEvent(id, (event) => {
          const otherFlags = event.flags.filter((flag) => flag !== parameters.flag);
          return { flags: isEnabled ? [...otherFlags, parameters.flag] : otherFlags };
        });
        break;
      case "finish":
        for (const eventId of parameters.seen) {
          this.updateEvent(eventId, (event) => (isSuggested(event) ? { status: Status.ACCEPTED } : {}));
        }
        if (parameters.sentence !== null) this.#updateSentence(parameters.sentence, { isFinished: true });
        break;
      case "reopen":
        this.#updateSentence(parameters.sentence, { isFinished: false });
        break;
    }
  }

  // The server's objects are cached for later deltas, so they are copied and never modified.
  #updateSentence(sentenceIndex, changes) {
    this.sentences[sentenceIndex] = { ...this.sentences[sentenceIndex], ...changes };
  }

  /** Merge `getChanges(event)` into the event `id`, until the next `setDocument`. Other IDs are ignored. */
  updateEvent(id, getChanges) {
    const { annotation, sentenceIndex } = this.annotationIndex.get(id) ?? {};
    if (!isEvent(annotation)) return;
    const updatedEvent = { ...annotation, ...getChanges(annotation), isUnsaved: true };
    const events = this.sentences[sentenceIndex].events.map((event) =>
      event === annotation ? updatedEvent : event,
    );
    this.#updateSentence(sentenceIndex, { events });
    this.annotationIndex.set(id, { annotation: updatedEvent, sentenceIndex });
  }

  get schema() {
    return this.document.schema;
  }

  get typeStyles() {
    return this.document.labelSettings.typeStyles;
  }

  get currentSentence() {
    return this.sentences[this.currentSentenceIndex];
  }

  get selectedEvent() {
    const annotation = this.getAnnotation(this.selectedId);
    return isEvent(annotation) ? annotation : null;
  }

  /** The selected event unless it is rejected, or null. */
  get editableEvent() {
    const event = this.selectedEvent;
    return event && !isRejected(event) ? event : null;
  }

  /** The selected mention if it is a given entity, or null. */
  get selectedEntity() {
    const annotation = this.getAnnotation(this.selectedId);
    return annotation?.isGiven ? annotation : null;
  }

  getAnnotation(id) {
    return this.annotationIndex.get(id)?.annotation;
  }

  getSentenceIndex(id) {
    return this.annotationIndex.get(id)?.sentenceIndex;
  }

  /** Return the events that the side panel lists for a sentence. */
  getListedEvents(sentenceIndex = this.currentSentenceIndex) {
    const includesNearMisses = this.showsNearMisses && sentenceIndex === this.currentSentenceIndex;
    return (
      this.sentences[sentenceIndex]?.events.filter((event) => includesNearMisses || !isNearMiss(event)) ?? []
    );
  }

  /** Return the events that have arcs in the text. A rejected event has them only while it is selected. */
  getRenderedEvents(sentenceIndex) {
    return this.getListedEvents(sentenceIndex).filter(
      (event) => !isRejected(event) || event.id === this.selectedId,
    );
  }

  /** Return the events that are neither rejected nor near misses. */
  getActiveEvents(sentenceIndex) {
    return this.getListedEvents(sentenceIndex).filter((event) => !isRejected(event) && !isNearMiss(event));
  }

  /** Return the active events that contain `id` as a direct or nested argument, outermost last. */
  getDependents(id) {
    const events = this.sentences.flatMap((_, sentenceIndex) => this.getActiveEvents(sentenceIndex));
    const ids = new Set([id]);
    for (const argumentId of ids) {
      for (const event of events) if (hasArgument(event, argumentId)) ids.add(event.id);
    }
    return [...ids].slice(1).map((dependentId) => this.getAnnotation(dependentId));
  }

  getDisplayName(id) {
    const annotation = this.getAnnotation(id);
    if (!annotation) return "(removed)";
    return isEvent(annotation) ? `[${annotation.description}]` : annotation.text;
  }
}
