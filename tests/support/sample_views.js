// Builds the JSON that the server sends to the browser, for the JavaScript tests.

import { EditorState } from "#components/editor/state.js";
import ruleCases from "../app/components/editor/schema_rule_cases.json" with { type: "json" };

/** Parse an argument such as "Theme2:T4". */
export function parseArgument(text) {
  const [, role, baseRole, digits, target] = text.match(/^((\D+?)(\d*)):(.+)$/);
  return { role, baseRole, groupNumber: Number(digits || 1), target };
}

export function buildEvent(id, type, trigger, argumentTexts, fields = {}) {
  const defaults = { description: `description of ${id}`, status: "suggested", flags: [], score: null };
  return { id, type, trigger, arguments: argumentTexts.map(parseArgument), ...defaults, ...fields };
}

/** `mentions` are `[id, type, text]`. Each is placed at the first occurrence of its text. */
export function buildSentence(start, text, mentions, events = []) {
  const buildMention = ([id, type, mentionText]) => {
    const mentionStart = start + [...text.slice(0, text.indexOf(mentionText))].length;
    const fragments = [[mentionStart, mentionStart + [...mentionText].length]];
    const isGiven = ruleCases.schemaView.givenEntityTypes.includes(type);
    return { id, type, text: mentionText, fragments, isGiven, isActive: true };
  };
  return { start, text, mentions: mentions.map(buildMention), events, relations: [], isFinished: false };
}

/** Two sentences. E1 contains E2 in the first; the second has the binding E3 and the near miss E4. */
export function buildSampleDocument() {
  const sentences = [
    buildSentence(
      0,
      "IL-4 induces phosphorylation of STAT6.",
      [
        ["T1", "Protein", "IL-4"],
        ["T6", "Regulation", "induces"],
        ["T7", "Phosphorylation", "phosphorylation"],
        ["T2", "Protein", "STAT6"],
      ],
      [
        buildEvent("E1", "Regulation", "T6", ["Theme:E2", "Cause:T1"]),
        buildEvent("E2", "Phosphorylation", "T7", ["Theme:T2"]),
      ],
    ),
    buildSentence(
      39,
      "JAK1 binds SOCS1 and CBP at the tail.",
      [
        ["T3", "Protein", "JAK1"],
        ["T8", "Binding", "binds"],
        ["T4", "Protein", "SOCS1"],
        ["T5", "Protein", "CBP"],
      ],
      [
        buildEvent("E3", "Binding", "T8", ["Theme:T3", "Theme2:T4"]),
        buildEvent("E4", "Binding", "T8", ["Theme:T5"], { status: "near miss" }),
      ],
    ),
  ];
  return { id: 1, schema: ruleCases.schemaView, guidelines: {}, sentences };
}

export function buildState(document = buildSampleDocument(), pendingActions = []) {
  const state = new EditorState();
  state.setDocument(document, pendingActions);
  return state;
}

/** An in-memory replacement for sessionStorage. */
export class MemoryStorage extends Map {
  getItem(key) {
    return this.get(key) ?? null;
  }

  setItem(key, value) {
    this.set(key, value);
  }
}
