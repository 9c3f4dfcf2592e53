// The button of an entry in `COMMANDS`.

import { createHtml } from "#rendering/dom.js";
import { isCommandEnabled } from "./commands.js";
import { formatShortcut } from "./shortcuts.js";

/** Return null if `command` is disabled, unless `showDisabled` is set. */
export function renderCommandButton(editor, command, { className, showDisabled = false } = {}) {
  const isEnabled = isCommandEnabled(command, editor.state);
  if (!isEnabled && !showDisabled) return null;
  const attributes = {
    class: className,
    title: command.help,
    "aria-pressed": command.isPressed?.(editor.state).toString(),
    "aria-label": command.label,
    disabled: !isEnabled,
    onclick: (event) => {
      editor.focus();
      // A decision moves the selection, so the second click of a double click would decide an unseen item.
      if (event.detail > 1 && !command.isRepeatable) return;
      command.run(editor);
    },
  };
  return createHtml(
    "button",
    attributes,
    command.label,
    createHtml("kbd", {}, formatShortcut(command.shortcuts[0])),
  );
}
