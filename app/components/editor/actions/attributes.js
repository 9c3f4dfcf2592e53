// Actions that edit the flags, note and database ID of the selected annotation.

import { createHtml } from "#rendering/dom.js";

/** Return the flags that the schema allows on the selected event, or none if it is rejected. */
export const getAvailableFlags = ({ editableEvent, schema }) =>
  (editableEvent && schema.flagsByEventType[editableEvent.type]) ?? [];

export function toggleFlag(editor, flag) {
  const { id, flags } = editor.state.selectedEvent;
  editor.sendOperation("set_flag", { id, flag, on: !flags.includes(flag) });
}

export function toggleUnsure(editor) {
  const { id, isUnsure } = editor.state.selectedEvent;
  editor.sendOperation("mark_unsure", { id, on: !isUnsure });
}

export function editNote(editor) {
  const { state } = editor;
  const { id, note } = state.getAnnotation(state.selectedId);
  const saveNote = (text) => editor.sendOperation("set_note", { id, text });
  editor.dialog.showPrompt(`A note on ${state.getDisplayName(id)}`, [["Save", saveNote]], {
    inputAttributes: { value: note, maxlength: state.document.maxNoteLength },
  });
}

function renderCandidates(candidates, input) {
  const renderCandidate = ({ reference, label }) => {
    const fillInput = () => {
      input.value = reference;
      input.focus();
    };
    return createHtml(
      "button",
      { type: "button", onclick: fillInput },
      reference,
      createHtml("span", { class: "muted" }, ` ${label}`),
    );
  };
  return createHtml("div", { class: "commands" }, candidates.map(renderCandidate));
}

export function editReference(editor) {
  const { id, text, reference } = editor.state.selectedEntity;
  const buttons = [
    ["Save", (value) => editor.sendOperation("set_reference", { id, reference: value })],
    [
      "Save for all like mentions",
      (value) => editor.sendOperation("set_reference_everywhere", { id, reference: value }),
    ],
  ];
  editor.sendQuery("suggest_references", { name: text }, ({ candidates }) => {
    editor.dialog.showPrompt(`The database ID of ${text}`, buttons, {
      inputAttributes: { value: reference ?? candidates[0]?.reference, placeholder: "UniProt:P05112" },
      renderSuggestions: (input) => renderCandidates(candidates, input),
    });
  });
}
