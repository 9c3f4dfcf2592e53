import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSampleDocument, buildState } from "../../../support/sample_views.js";

const buildAction = (operation, parameters, documentId = 1) => ({ operation, parameters, documentId });
const applyActions = (...actions) => buildState(buildSampleDocument(), actions);
const getIds = (events) => events.map((event) => event.id);

test("pending actions are applied in order and mark their events as unsaved", () => {
  const state = applyActions(
    buildAction("reject", { id: "E1" }),
    buildAction("accept", { id: "E1" }),
    buildAction("reject", { id: "E3" }),
  );
  assert.partialDeepStrictEqual(state.getAnnotation("E1"), { status: "accepted", isUnsaved: true });
  assert.equal(state.sentences[1].events[0].status, "rejected");
  assert.equal(state.getAnnotation("E2").isUnsaved, undefined);
});

test("pending actions do not modify the server's document", () => {
  const document = buildSampleDocument();
  buildState(document, [
    buildAction("set_flag", { id: "E1", flag: "Negation", on: true }),
    buildAction("finish", { sentence: 0, seen: ["E1", "E2"] }),
  ]);
  assert.deepEqual(document, buildSampleDocument());
});

test("actions on another document, an entity or an unknown ID are ignored", () => {
  const state = applyActions(
    buildAction("reject", { id: "E1" }, 2),
    buildAction("reject", { id: "T1" }),
    buildAction("accept", { id: "E99" }),
  );
  assert.deepEqual(state.sentences, buildSampleDocument().sentences);
});

test("accepting clears the unsure mark and keeps the status of a corrected event", () => {
  const document = buildSampleDocument();
  Object.assign(document.sentences[0].events[0], { status: "corrected", isUnsure: true });
  const state = buildState(document, [buildAction("accept", { id: "E1" })]);
  assert.partialDeepStrictEqual(state.getAnnotation("E1"), { status: "corrected", isUnsure: false });
});

test("setting a flag is idempotent, and clearing it keeps other flags", () => {
  const setFlag = (flag, on) => buildAction("set_flag", { id: "E1", flag, on });
  const actions = [setFlag("Negation", true), setFlag("Speculation", true), setFlag("Speculation", true)];
  assert.deepEqual(applyActions(...actions).getAnnotation("E1").flags, ["Negation", "Speculation"]);
  assert.deepEqual(applyActions(...actions, setFlag("Negation", false)).getAnnotation("E1").flags, [
    "Speculation",
  ]);
});

test("finishing accepts only displayed suggestions, and reopening keeps them accepted", () => {
  const finish = buildAction("finish", { sentence: 1, seen: ["E3", "E4"] });
  assert.deepEqual(
    applyActions(finish).sentences.map((sentence) => sentence.isFinished),
    [false, true],
  );
  const state = applyActions(finish, buildAction("reopen", { sentence: 1 }));
  assert.equal(state.sentences[1].isFinished, false);
  assert.deepEqual(
    ["E1", "E3", "E4"].map((id) => state.getAnnotation(id).status),
    ["suggested", "accepted", "near miss"],
  );
});

test("near misses are listed only on request and only in the current sentence", () => {
  const state = buildState();
  state.showsNearMisses = true;
  assert.deepEqual(getIds(state.getListedEvents(1)), ["E3"]);
  state.currentSentenceIndex = 1;
  assert.deepEqual(getIds(state.getListedEvents(1)), ["E3", "E4"]);
  assert.deepEqual(getIds(state.getActiveEvents(1)), ["E3"]);
});

test("a rejected event is rendered only while it is selected, and is not editable", () => {
  const state = applyActions(buildAction("reject", { id: "E1" }));
  assert.deepEqual(getIds(state.getRenderedEvents(0)), ["E2"]);
  state.selectedId = "E1";
  assert.deepEqual(getIds(state.getRenderedEvents(0)), ["E1", "E2"]);
  assert.equal(state.editableEvent, null);
});

test("dependents are transitive, outermost last, and exclude inactive events", () => {
  assert.deepEqual(getIds(buildState().getDependents("T2")), ["E2", "E1"]);
  assert.deepEqual(getIds(buildState().getDependents("T5")), []);
  assert.deepEqual(getIds(applyActions(buildAction("reject", { id: "E1" })).getDependents("T2")), ["E2"]);
});

test("a selection that the new document lacks is reset", () => {
  const state = Object.assign(buildState(), { selectedId: "E3", currentSentenceIndex: 1 });
  state.setDocument({ ...state.document, sentences: state.sentences.slice(0, 1) }, []);
  assert.deepEqual([state.selectedId, state.currentSentenceIndex], [null, 0]);
});
