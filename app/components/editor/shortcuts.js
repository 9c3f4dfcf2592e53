// Keyboard shortcuts as strings, such as "j", "Shift+Enter" and "Ctrl+z".

const KEY_LABELS = {
  ArrowDown: "↓",
  ArrowUp: "↑",
  ArrowLeft: "←",
  ArrowRight: "→",
  Enter: "↵",
  Escape: "Esc",
  Delete: "Del",
};

/** Return the shortcut of a KeyboardEvent. Meta counts as Ctrl, and Shift is omitted for punctuation. */
export function getShortcut(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const hasShift = event.shiftKey && (key.length > 1 || /[a-z]/.test(key));
  const modifiers = [event.altKey && "Alt", (event.ctrlKey || event.metaKey) && "Ctrl", hasShift && "Shift"];
  return [...modifiers.filter(Boolean), key].join("+");
}

export const formatShortcut = (shortcut) =>
  shortcut
    .split("+")
    .map((key) => KEY_LABELS[key] ?? (key.length > 1 ? key : key.toUpperCase()))
    .join("+");
