// Actions that move the selection between events and sentences.

import { isNearMiss, isSuggested, isUndecided } from "#rendering/annotations.js";

/** Select the annotation `id` and its sentence. Null clears the selection. */
export function selectAnnotation(editor, id, { scroll = false } = {}) {
  const { state } = editor;
  const sentenceIndex = state.getSentenceIndex(id) ?? state.currentSentenceIndex;
  if (sentenceIndex !== state.currentSentenceIndex) state.showsNearMisses = false;
  Object.assign(state, { selectedId: id, textSelection: null, currentSentenceIndex: sentenceIndex });
  if (state.selectedEvent && isNearMiss(state.selectedEvent)) state.showsNearMisses = true;
  editor.render({ scroll });
}

/** Select the ID after the selected one in `ids`, else the first, so that repeated clicks cycle. */
export function cycleSelection(editor, ids) {
  selectAnnotation(editor, ids[(ids.indexOf(editor.state.selectedId) + 1) % ids.length]);
}

/** Select a sentence and its first undecided event, else its first event. An invalid index does nothing. */
export function selectSentence(editor, sentenceIndex, { scroll = true } = {}) {
  const { state } = editor;
  if (!state.sentences[sentenceIndex]) return;
  Object.assign(state, { currentSentenceIndex: sentenceIndex, showsNearMisses: false });
  const events = state.getActiveEvents(sentenceIndex);
  selectAnnotation(editor, (events.find(isUndecided) ?? events[0])?.id ?? null, { scroll });
}

/** Select the next listed event if `direction` is 1, or the previous one if it is -1, across sentences. */
export function selectAdjacentEvent(editor, direction) {
  const { state } = editor;
  const entryIndex = direction > 0 ? 0 : -1;
  const events = state.getListedEvents();
  const selectedIndex = events.findIndex((event) => event.id === state.selectedId);
  let event = selectedIndex < 0 ? events.at(entryIndex) : events[selectedIndex + direction];
  for (let i = state.currentSentenceIndex + direction; !event && state.sentences[i]; i += direction) {
    event = state.getListedEvents(i).at(entryIndex);
  }
  if (event) selectAnnotation(editor, event.id, { scroll: true });
}

/** Select the next suggestion of the current sentence that is not marked unsure, wrapping around. */
export function selectNextSuggestion(editor) {
  const { state } = editor;
  const events = state.getListedEvents();
  const selectedIndex = events.findIndex((event) => event.id === state.selectedId);
  const candidates = [...events.slice(selectedIndex + 1), ...events.slice(0, selectedIndex)];
  const suggestion = candidates.find((event) => isSuggested(event) && !event.isUnsure);
  if (suggestion) selectAnnotation(editor, suggestion.id);
}

export function selectNextUnfinishedSentence(editor) {
  const { sentences, currentSentenceIndex } = editor.state;
  const unfinishedIndexes = [...sentences.keys()].filter((i) => !sentences[i].isFinished);
  selectSentence(editor, unfinishedIndexes.find((i) => i > currentSentenceIndex) ?? unfinishedIndexes[0]);
}

export function toggleNearMisses(editor) {
  const { state } = editor;
  const nearMiss = state.currentSentence?.events.find(isNearMiss);
  if (!nearMiss) editor.showMessage("The model has no near misses in this sentence.");
  else if (state.showsNearMisses) selectSentence(editor, state.currentSentenceIndex);
  else selectAnnotation(editor, nearMiss.id);
}
