import assert from "node:assert/strict";
import { test } from "node:test";
import {
  listAllArgumentChoices,
  listArgumentEditChoices,
  listEquivalenceChoices,
  listLinkChoices,
  listSpanArgumentChoices,
  listSpanChoices,
  listTypeChoices,
} from "#components/editor/choices.js";
import { buildState, parseArgument } from "../../../support/sample_views.js";

const formatChoices = (choices) => choices.map(({ label, hint }) => (hint ? `${label} | ${hint}` : label));

test("a role with capacity offers an addition, a copy and a replacement of each argument", () => {
  const choices = listLinkChoices(buildState(), "T8", "T5");
  assert.deepEqual(
    choices.map(({ hint, parameters: { replaces, copy } }) => [hint, replaces, copy]),
    [
      ["", undefined, undefined],
      ["in a new event", undefined, true],
      ["instead of JAK1", "Theme:T3", undefined],
      ["in a new event, instead of JAK1", "Theme:T3", true],
      ["instead of SOCS1", "Theme2:T4", undefined],
      ["in a new event, instead of SOCS1", "Theme2:T4", true],
    ],
  );
});

test("a full role offers only replacements", () => {
  assert.deepEqual(formatChoices(listLinkChoices(buildState(), "T7", "T3")), [
    "Theme: JAK1 | instead of STAT6",
    "Theme: JAK1 | in a new event",
  ]);
});

test("a duplicate argument and a disallowed type are not offered", () => {
  assert.deepEqual(listLinkChoices(buildState(), "T8", "T3"), []);
  assert.deepEqual(listLinkChoices(buildState(), "T8", "T7"), []);
});

test("an argument that would create a cycle is not offered", () => {
  const state = buildState();
  state.updateEvent("E2", () => ({ type: "Regulation" }));
  assert.deepEqual(listLinkChoices(state, "T7", "T6"), []);
  assert.deepEqual(listLinkChoices(state, "T7", "T7"), []);
  assert.notDeepEqual(listLinkChoices(state, "T7", "T8"), []);
});

test("a shared trigger offers the choices of the selected event, else of all its events", () => {
  const state = buildState();
  state.updateEvent("E4", () => ({ status: "accepted" }));
  const getEventIds = () => [
    ...new Set(listLinkChoices(state, "T8", "T1").map(({ parameters }) => parameters.id)),
  ];
  assert.deepEqual(getEventIds(), ["E3", "E4"]);
  state.selectedId = "E4";
  assert.deepEqual(getEventIds(), ["E4"]);
});

test("a site is offered for each theme, and replaces that theme's existing site", () => {
  const state = buildState();
  state.updateEvent("E3", (event) => ({ arguments: [...event.arguments, parseArgument("Site2:T9")] }));
  const choices = listSpanArgumentChoices(state, state.getAnnotation("E3"), [71, 75], "tail");
  const common = { id: "E3", role: "Site", target: ["Entity", [71, 75]] };
  assert.deepEqual(
    choices.map(({ parameters }) => parameters),
    [
      { ...common, beside: "Theme:T3" },
      { ...common, replaces: "Site2:T9" },
    ],
  );
});

test("arguments are ordered by sentence distance, then with missing roles first", () => {
  const state = buildState();
  state.updateEvent("E3", () => ({ type: "Regulation", arguments: [] }));
  assert.deepEqual(formatChoices(listAllArgumentChoices(state, state.getAnnotation("E3"))).slice(0, 7), [
    "Theme: JAK1",
    "Theme: SOCS1",
    "Theme: CBP",
    "Cause: JAK1",
    "Cause: SOCS1",
    "Cause: CBP",
    "Theme: IL-4 | (sentence 1)",
  ]);
});

test("an argument can be removed, moved to an available role, or split off if its role has several", () => {
  const state = buildState();
  state.updateEvent("E1", () => ({ arguments: [parseArgument("Cause:T1")] }));
  const getLabels = (id) => {
    const event = state.getAnnotation(id);
    return listArgumentEditChoices(state, event, event.arguments.at(-1)).map(({ label }) => label);
  };
  assert.deepEqual(getLabels("E1"), ["Remove Cause: IL-4", "Make IL-4 the Theme"]);
  assert.deepEqual(getLabels("E3"), ["Remove Theme2: SOCS1", "Split off SOCS1"]);
});

test("type choices name the dropped arguments and omit invalid types", () => {
  const state = buildState();
  const getChoices = (id) => formatChoices(listTypeChoices(state, state.getAnnotation(id)));
  assert.deepEqual(getChoices("E1"), []);
  assert.deepEqual(getChoices("E3"), ["Dimerization"]);
  state.updateEvent("E1", () => ({ arguments: ["Theme:T2", "Cause:T1"].map(parseArgument) }));
  assert.equal(getChoices("E1")[0], "Binding | drops its Cause");
});

test("a type change that would invalidate an enclosing event is not offered", () => {
  const state = buildState();
  state.document.schema = structuredClone(state.schema);
  state.schema.rolesByEventType.Regulation[0].targetTypes = ["Phosphorylation", "Binding"];
  assert.deepEqual(formatChoices(listTypeChoices(state, state.getAnnotation("E2"))), ["Binding"]);
});

test("selected text can become a given entity or a trigger, and depends on the selected annotation", () => {
  const state = buildState();
  const getLabels = () => listSpanChoices(state, [71, 75], "tail").map(({ label }) => label);
  const typeLabels = ["Protein", "Binding", "Phosphorylation", "Regulation", "Dimerization"];
  assert.deepEqual(getLabels(), typeLabels);
  state.selectedId = "E2";
  assert.deepEqual(getLabels(), [...typeLabels, "Site: tail", "Move the trigger here"]);
  state.selectedId = "T1";
  assert.deepEqual(getLabels(), [...typeLabels, "Move IL-4 here"]);
});

test("equivalence choices omit current equivalents and list the nearest entities first", () => {
  const state = buildState();
  const entity = { ...state.getAnnotation("T3"), equivalentIds: ["T4"] };
  assert.deepEqual(
    listEquivalenceChoices(state, entity).map(({ parameters }) => parameters.other),
    [null, "T5", "T1", "T2"],
  );
});
