// The toolbar: the document's name and progress, and the commands that apply to the whole document.

import { createHtml } from "#rendering/dom.js";
import { renderCommandButton } from "./command_button.js";
import { COMMANDS } from "./commands.js";

const TOOLBAR_COMMANDS = [
  "openPreviousDocument",
  "openNextDocument",
  "undo",
  "redo",
  "showHistory",
  "showHelp",
];

export function renderToolbar(editor) {
  const { sentences, document } = editor.state;
  const finishedCount = sentences.filter((sentence) => sentence.isFinished).length;
  const progress =
    finishedCount === sentences.length ? "✓ Finished" : `${finishedCount} of ${sentences.length} finished`;
  const buttons = TOOLBAR_COMMANDS.map((name) =>
    renderCommandButton(editor, COMMANDS[name], { showDisabled: true }),
  );
  return [
    createHtml("h1", { title: document.name }, document.name),
    createHtml("span", { class: "progress muted" }, progress),
    createHtml("div", { class: "commands borderless" }, buttons),
    renderCommandButton(editor, COMMANDS.finishDocument),
  ];
}
