import assert from "node:assert/strict";
import { test } from "node:test";
import { indexAnnotations } from "#rendering/annotations.js";
import { buildArcs, buildLabel } from "#rendering/arcs.js";
import { buildEvent, buildSampleDocument } from "../../support/sample_views.js";

const { sentences } = buildSampleDocument();

function buildSecondSentenceArcs(events) {
  const labels = new Map(sentences[1].mentions.map((mention) => [mention.id, { mention }]));
  return buildArcs(sentences[1], events, labels, indexAnnotations(sentences));
}

test("a shared trigger's label has an undecided status, the qualifiers in order, and the event count", () => {
  const events = [
    buildEvent("E1", "Binding", "T8", [], { status: "accepted", flags: ["Absent"] }),
    buildEvent("E2", "Binding", "T8", [], { flags: ["Hedged"] }),
  ];
  const flagQualifiers = [
    ["Hedged", "maybe"],
    ["Absent", "not"],
  ];
  const label = buildLabel(sentences[1].mentions[1], events, { Binding: { label: "Bind" } }, flagQualifiers);
  assert.equal(label.text, "? maybe not Bind ×2");
});

test("events with the same trigger, role and target share one arc", () => {
  const events = [
    buildEvent("E1", "Binding", "T8", ["Theme:T3"]),
    buildEvent("E2", "Binding", "T8", ["Theme:T3", "Theme2:T4"]),
  ];
  assert.deepEqual(
    buildSecondSentenceArcs(events).map((arc) => [arc.text, arc.events.length]),
    [
      ["Theme", 2],
      ["Theme2", 1],
    ],
  );
});

test("arguments in another sentence share one arc that names them", () => {
  const events = [
    buildEvent("E5", "Regulation", "T8", ["Theme:T1"]),
    buildEvent("E6", "Regulation", "T8", ["Theme:E2"]),
  ];
  assert.deepEqual(
    buildSecondSentenceArcs(events).map(({ text, isForward }) => [text, isForward]),
    [["Theme: IL-4, phosphorylation (sentence 1)", false]],
  );
});
