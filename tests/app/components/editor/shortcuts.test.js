import assert from "node:assert/strict";
import { test } from "node:test";
import { formatShortcut, getShortcut } from "#components/editor/shortcuts.js";

test("Shift is part of a shortcut for letters and named keys, and not for punctuation", () => {
  const shortcuts = ["J", "Enter", "?"].map((key) => getShortcut({ key, shiftKey: true }));
  assert.deepEqual(shortcuts, ["Shift+j", "Shift+Enter", "?"]);
});

test("Meta is treated as Ctrl, and Caps Lock is ignored", () => {
  assert.equal(getShortcut({ key: "Z", metaKey: true }), "Ctrl+z");
});

test("shortcuts are displayed with capitals and key symbols", () => {
  assert.deepEqual(["Ctrl+z", "Shift+Enter"].map(formatShortcut), ["Ctrl+Z", "Shift+↵"]);
});
