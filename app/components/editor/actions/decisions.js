// Actions that accept and reject annotations, and finish sentences.

import { isUndecided, Status } from "#rendering/annotations.js";
import { createHtml } from "#rendering/dom.js";
import { formatCount } from "../format.js";
import { findMissingRoles } from "../schema_rules.js";
import { selectAnnotation, selectNextSuggestion } from "./navigation.js";

const MAX_PREVIEW_ROWS = 200;

export function acceptEvent(editor) {
  editor.sendOperation("accept", { id: editor.state.selectedId });
  selectNextSuggestion(editor);
}

/** Reject the selected event or remove the selected entity, after a confirmation if it has dependents. */
export function rejectAnnotation(editor) {
  const { state } = editor;
  const id = state.selectedId;
  const dependents = state.getDependents(id);
  const sendRejection = () => {
    editor.sendOperation("reject", { id });
    for (const event of dependents) state.updateEvent(event.id, () => ({ status: Status.REJECTED }));
    if (state.selectedEntity) selectAnnotation(editor, null);
    else selectNextSuggestion(editor);
  };
  if (!dependents.length) {
    sendRejection();
    return;
  }
  const verb = state.selectedEntity ? "Remove" : "Reject";
  const content = [
    createHtml("p", {}, `${formatCount(dependents.length, "event")} built on it will be rejected too:`),
    createHtml(
      "ul",
      {},
      dependents.map((event) => createHtml("li", {}, event.description)),
    ),
  ];
  editor.dialog.showForm(`${verb} ${state.getDisplayName(id)}?`, content, [[verb, sendRejection]]);
}

function confirmBulkRejection(editor, hits) {
  const rows = hits
    .slice(0, MAX_PREVIEW_ROWS)
    .map((hit) =>
      createHtml(
        "li",
        {},
        createHtml("strong", {}, hit.description),
        createHtml("div", { class: "muted" }, `${hit.documentName}: ${hit.evidence}`),
      ),
    );
  if (hits.length > rows.length)
    rows.push(createHtml("li", {}, `and ${formatCount(hits.length - rows.length, "other")}`));
  const explanation =
    "These suggestions have the same type, trigger words and kinds of argument. " +
    "Suggestions built on them are rejected too. One undo restores them all.";
  const events = hits.map((hit) => [hit.documentId, hit.eventId]);
  editor.dialog.showForm(
    `Reject ${formatCount(hits.length, "suggestion")}?`,
    [createHtml("p", {}, explanation), createHtml("ul", {}, rows)],
    [["Reject all", () => editor.sendOperation("reject_all", { events })]],
  );
}

export function rejectSimilarEvents(editor) {
  editor.sendQuery("find_similar_events", { id: editor.state.selectedId }, ({ hits }) => {
    if (hits.length) confirmBulkRejection(editor, hits);
    else editor.showMessage("No undecided suggestion in the project is like this one.");
  });
}

const getActiveEvents = (state, sentenceIndexes) => sentenceIndexes.flatMap((i) => state.getActiveEvents(i));

// Includes every status, because a pending undo or toggle can turn any event back into a suggestion.
const getListedEventIds = (state, sentenceIndexes) =>
  sentenceIndexes.flatMap((i) => state.getListedEvents(i)).map((event) => event.id);

/**
 * Return whether the sentences can be finished. If not, select the event that prevents it and show an error.
 * The server checks this too, but its reply would arrive after the selection has moved on.
 */
function checkCanFinish(editor, sentenceIndexes) {
  const { state } = editor;
  const isIncomplete = (event) =>
    [Status.ADDED, Status.CORRECTED].includes(event.status) &&
    findMissingRoles(state.schema, event).length > 0;
  const blockingEvent = getActiveEvents(state, sentenceIndexes).find(
    (event) => event.isUnsure || isIncomplete(event),
  );
  if (!blockingEvent) return true;
  selectAnnotation(editor, blockingEvent.id, { scroll: true });
  editor.showError(
    blockingEvent.isUnsure
      ? "This event is marked unsure. Accept or reject it first."
      : "This event lacks an argument. Add it, or reject the event.",
  );
  return false;
}

/** Return whether the sentence was finished. */
export function finishSentence(editor, sentenceIndex) {
  if (!checkCanFinish(editor, [sentenceIndex])) return false;
  editor.sendOperation("finish", {
    sentence: sentenceIndex,
    seen: getListedEventIds(editor.state, [sentenceIndex]),
  });
  return true;
}

export function toggleFinished(editor, sentenceIndex) {
  if (editor.state.sentences[sentenceIndex].isFinished)
    editor.sendOperation("reopen", { sentence: sentenceIndex });
  else finishSentence(editor, sentenceIndex);
}

export function finishDocument(editor) {
  const { state } = editor;
  const sentenceIndexes = [...state.sentences.keys()];
  if (!checkCanFinish(editor, sentenceIndexes)) return;
  const parameters = { sentence: null, seen: getListedEventIds(state, sentenceIndexes) };
  const suggestionCount = getActiveEvents(state, sentenceIndexes).filter(isUndecided).length;
  const explanation =
    `This accepts ${formatCount(suggestionCount, "suggestion")}, and declares that no event is missing. ` +
    "The document is then exported as gold.";
  editor.dialog.showForm("Finish the document?", createHtml("p", {}, explanation), [
    ["Finish", () => editor.sendOperation("finish", parameters)],
  ]);
}
