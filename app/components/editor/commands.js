// The table of editor commands. The shortcuts, the buttons and the help dialog are all generated from it.
//
// A command has:
//   shortcuts               the first one is displayed
//   help                    its line in the help dialog
//   run(editor, shortcut)   its action, usually a function in actions/
//   label                   optional: the text of its button
//   isEnabled(state)        optional: of the commands that share a shortcut, the first enabled one runs
//   isPressed(state)        optional: the state of a toggle button
//   isRepeatable            optional: its button also accepts the second click of a double click

import { createHtml } from "#rendering/dom.js";
import {
  editNote,
  editReference,
  getAvailableFlags,
  toggleFlag,
  toggleUnsure,
} from "./actions/attributes.js";
import {
  acceptEvent,
  finishDocument,
  finishSentence,
  rejectAnnotation,
  rejectSimilarEvents,
  toggleFinished,
} from "./actions/decisions.js";
import { showHistory } from "./actions/history.js";
import {
  selectAdjacentEvent,
  selectAnnotation,
  selectNextUnfinishedSentence,
  selectSentence,
  toggleNearMisses,
} from "./actions/navigation.js";
import { downloadSentenceSvg } from "./actions/svg_export.js";
import { moveTextCursor, showTextSelectionMenu } from "./actions/text_selection.js";
import {
  listAllArgumentChoices,
  listArgumentEditChoices,
  listEquivalenceChoices,
  listTypeChoices,
} from "./choices.js";
import { formatType } from "./format.js";
import { formatShortcut } from "./shortcuts.js";

const hasSentence = (state) => Boolean(state.currentSentence);
const hasUnfinishedSentence = (state) => state.sentences.some((sentence) => !sentence.isFinished);
const hasSelectedEvent = (state) => Boolean(state.selectedEvent);
const hasEditableEvent = (state) => Boolean(state.editableEvent);
const hasSelectedEntity = (state) => Boolean(state.selectedEntity);

/** `schemaKey` is the key under which the schema view has the name of the flag. */
const buildFlagCommand = (schemaKey, fields) => ({
  ...fields,
  isEnabled: (state) => getAvailableFlags(state).includes(state.schema[schemaKey]),
  isPressed: (state) => state.selectedEvent.flags.includes(state.schema[schemaKey]),
  run: (editor) => toggleFlag(editor, editor.state.schema[schemaKey]),
});

/** `documentKey` is the key under which the document has the ID to open. */
const buildOpenCommand = (documentKey, fields) => ({
  ...fields,
  isEnabled: (state) => state.document[documentKey] !== null,
  run: (editor) => editor.sendQuery("open_document", { id: editor.state.document[documentKey] }),
});

export const COMMANDS = {
  selectNextEvent: {
    shortcuts: ["j", "ArrowDown"],
    help: "Next event",
    run: (editor) => selectAdjacentEvent(editor, 1),
  },
  selectPreviousEvent: {
    shortcuts: ["k", "ArrowUp"],
    help: "Previous event",
    run: (editor) => selectAdjacentEvent(editor, -1),
  },
  selectNextSentence: {
    shortcuts: ["Shift+j", "Shift+ArrowDown", "PageDown"],
    help: "Next sentence",
    run: (editor) => selectSentence(editor, editor.state.currentSentenceIndex + 1),
  },
  selectPreviousSentence: {
    shortcuts: ["Shift+k", "Shift+ArrowUp", "PageUp"],
    help: "Previous sentence",
    run: (editor) => selectSentence(editor, editor.state.currentSentenceIndex - 1),
  },
  openNextDocument: buildOpenCommand("nextId", { label: "Next", shortcuts: ["."], help: "Next document" }),
  openPreviousDocument: buildOpenCommand("previousId", {
    label: "Previous",
    shortcuts: [","],
    help: "Previous document",
  }),
  moveTextCursor: {
    shortcuts: ["ArrowLeft", "ArrowRight", "Shift+ArrowLeft", "Shift+ArrowRight"],
    help: "Select a word, or with Shift several",
    isEnabled: hasSentence,
    run: (editor, shortcut) =>
      moveTextCursor(editor, shortcut.endsWith("Right") ? 1 : -1, { extend: shortcut.startsWith("Shift") }),
  },
  annotateText: {
    shortcuts: ["Enter"],
    help: "Mark the selected words",
    isEnabled: (state) => Boolean(state.textSelection),
    run: showTextSelectionMenu,
  },
  clearSelection: {
    shortcuts: ["Escape"],
    help: "Select nothing",
    run: (editor) => selectAnnotation(editor, null),
  },

  finishSentence: {
    label: "Accept and finish",
    shortcuts: ["Enter"],
    help: "Accept what is suggested, finish the sentence and go on",
    isEnabled: (state) => hasSentence(state) && !state.currentSentence.isFinished,
    run: (editor) => {
      if (finishSentence(editor, editor.state.currentSentenceIndex)) selectNextUnfinishedSentence(editor);
    },
  },
  selectNextUnfinishedSentence: {
    label: "Go on",
    shortcuts: ["Enter"],
    help: "Go to the next unfinished sentence",
    isEnabled: hasUnfinishedSentence,
    run: selectNextUnfinishedSentence,
  },
  finishDocument: {
    label: "Finish document",
    shortcuts: ["Shift+Enter"],
    help: "Accept all that is suggested, and finish the document",
    isEnabled: hasUnfinishedSentence,
    run: finishDocument,
  },
  reopenSentence: {
    label: "Reopen",
    shortcuts: ["o"],
    help: "Reopen a finished sentence",
    isEnabled: (state) => Boolean(state.currentSentence?.isFinished),
    run: (editor) => toggleFinished(editor, editor.state.currentSentenceIndex),
  },
  acceptEvent: {
    label: "Accept",
    shortcuts: ["a"],
    help: "Accept the event, and those inside it",
    isEnabled: hasSelectedEvent,
    run: acceptEvent,
  },
  rejectEvent: {
    label: "Reject",
    shortcuts: ["r", "Delete"],
    help: "Reject the event",
    isEnabled: hasEditableEvent,
    run: rejectAnnotation,
  },
  rejectSimilarEvents: {
    label: "Reject all like this",
    shortcuts: ["Shift+r"],
    help: "Reject all like it across the project, after a preview",
    isEnabled: hasSelectedEvent,
    run: rejectSimilarEvents,
  },
  toggleNearMisses: {
    label: "Near misses",
    shortcuts: ["m"],
    help: "Show or hide what the model nearly suggested",
    run: toggleNearMisses,
  },

  changeType: {
    label: "Type",
    shortcuts: ["t"],
    help: "Change the type",
    isEnabled: (state) =>
      hasEditableEvent(state) ||
      (hasSelectedEntity(state) &&
        state.schema.givenEntityTypes.some((type) => type !== state.selectedEntity.type)),
    run: (editor) => {
      const { state } = editor;
      editor.showMenu("Change the type to", listTypeChoices(state, state.getAnnotation(state.selectedId)));
    },
  },
  addArgument: {
    label: "Argument",
    shortcuts: ["g"],
    help: "Add or replace an argument",
    isEnabled: hasEditableEvent,
    run: (editor) => {
      const event = editor.state.selectedEvent;
      editor.showMenu(`An argument for ${event.description}`, listAllArgumentChoices(editor.state, event));
    },
  },
  editArguments: {
    label: "Change arguments",
    shortcuts: ["e"],
    help: "Remove an argument, change its role, or split it off",
    isEnabled: hasEditableEvent,
    run: (editor) => {
      const event = editor.state.selectedEvent;
      const choices = event.arguments.flatMap((argument) =>
        listArgumentEditChoices(editor.state, event, argument),
      );
      editor.showMenu("Change an argument", choices);
    },
  },
  toggleNegation: buildFlagCommand("negationFlag", {
    label: "Negated",
    shortcuts: ["n"],
    help: "Mark or clear negation",
  }),
  toggleSpeculation: buildFlagCommand("speculationFlag", {
    label: "Speculated",
    shortcuts: ["s"],
    help: "Mark or clear speculation",
  }),
  toggleUnsure: {
    label: "Unsure",
    shortcuts: ["u"],
    help: "Flag the event as unsure",
    isEnabled: hasEditableEvent,
    isPressed: (state) => Boolean(state.selectedEvent.isUnsure),
    run: toggleUnsure,
  },
  editNote: {
    label: "Note",
    shortcuts: ["c"],
    help: "Write a note",
    isEnabled: (state) => hasSelectedEvent(state) || hasSelectedEntity(state),
    run: editNote,
  },
  showOverflowMenu: {
    label: "More",
    shortcuts: ["x"],
    help: "More to do with the event",
    isEnabled: hasSelectedEvent,
    run: showOverflowMenu,
  },
  editReference: {
    label: "Database ID",
    shortcuts: ["i"],
    help: "Set an entity's database ID",
    isEnabled: hasSelectedEntity,
    run: editReference,
  },
  setEquivalent: {
    label: "Same as",
    shortcuts: ["q"],
    help: "Make an entity equivalent to another",
    isEnabled: hasSelectedEntity,
    run: (editor) => {
      const entity = editor.state.selectedEntity;
      editor.showMenu(`${entity.text} is the same as`, listEquivalenceChoices(editor.state, entity));
    },
  },
  removeEntity: {
    label: "Remove",
    shortcuts: ["r", "Delete"],
    help: "Remove an entity",
    isEnabled: hasSelectedEntity,
    run: rejectAnnotation,
  },

  undo: {
    label: "Undo",
    shortcuts: ["z", "Ctrl+z"],
    help: "Undo",
    isRepeatable: true,
    run: (editor) => editor.sendOperation("undo"),
  },
  redo: {
    label: "Redo",
    shortcuts: ["y", "Ctrl+y", "Ctrl+Shift+z"],
    help: "Redo",
    isRepeatable: true,
    run: (editor) => editor.sendOperation("redo"),
  },
  showHistory: { label: "History", shortcuts: ["h"], help: "Who changed what, and when", run: showHistory },
  downloadSvg: {
    label: "Save as SVG",
    shortcuts: ["p"],
    help: "Save the sentence as an SVG picture",
    isEnabled: hasSentence,
    run: downloadSentenceSvg,
  },
  showHelp: { label: "Keys", shortcuts: ["?"], help: "This list", run: showHelp },
};

export const isCommandEnabled = (command, state) => command.isEnabled?.(state) ?? true;

/** Return the commands that have `shortcut`, whether enabled or not. */
export const findCommands = (shortcut) =>
  Object.values(COMMANDS).filter(({ shortcuts }) => shortcuts.includes(shortcut));

/** Show the commands and flags of the selected event that have no button in the side panel. */
function showOverflowMenu(editor) {
  const { state } = editor;
  const commandItems = [
    COMMANDS.editArguments,
    COMMANDS.editNote,
    COMMANDS.rejectSimilarEvents,
    COMMANDS.downloadSvg,
  ]
    .filter((command) => isCommandEnabled(command, state))
    .map(({ label, shortcuts, run }) => ({
      label,
      hint: formatShortcut(shortcuts[0]),
      run: () => run(editor),
    }));
  const flagItems = getAvailableFlags(state).map((flag) => ({
    label: `${state.selectedEvent.flags.includes(flag) ? "Clear" : "Mark"} ${formatType(flag)}`,
    run: () => toggleFlag(editor, flag),
  }));
  editor.showMenu(state.selectedEvent.description, [...commandItems, ...flagItems]);
}

function showHelp(editor) {
  const renderShortcut = (shortcut) => createHtml("kbd", {}, formatShortcut(shortcut));
  const rows = Object.values(COMMANDS).map(({ shortcuts, help }) =>
    createHtml("div", {}, createHtml("span", {}, shortcuts.slice(0, 2).map(renderShortcut)), help),
  );
  const mouseHelp =
    "With the mouse: click or drag over words to mark them (hold Alt for part of a word). " +
    "Drag from a trigger's label to its argument.";
  const content = [
    createHtml("div", { class: "scrollable" }, createHtml("div", { class: "shortcuts" }, rows)),
    createHtml("p", { class: "muted" }, mouseHelp),
  ];
  editor.dialog.showForm("Keys", content, [["Close"]]);
}
