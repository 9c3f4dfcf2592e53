import assert from "node:assert/strict";
import { test } from "node:test";
import { ActionQueue } from "#components/action_queue.js";
import { MemoryStorage } from "../../support/sample_views.js";

// An action as release 0.1.0 stores it, and the same action in memory.
const STORED_ACTION = {
  project: 2,
  assigned: true,
  document: 7,
  seen: 41,
  operation: "reject",
  values: { id: "E1" },
  id: "1-2-3-4 5",
  client: "1-2-3-4",
  number: 5,
  at: 1790000000000,
};
const ACTION = {
  projectId: 2,
  isAssigned: true,
  documentId: 7,
  lastSeenActionId: 41,
  operation: "reject",
  parameters: { id: "E1" },
  id: "1-2-3-4 5",
  clientId: "1-2-3-4",
  sequenceNumber: 5,
  createdAt: 1790000000000,
};

test("actions stored by an earlier release are loaded", () => {
  const storage = new MemoryStorage([["eventnest database user", JSON.stringify([STORED_ACTION])]]);
  assert.deepEqual(new ActionQueue("database user", storage).actions, [ACTION]);
});

test("actions are stored in the format of earlier releases, and queries are not stored", () => {
  const storage = new MemoryStorage();
  const queue = new ActionQueue("database user", storage);
  queue.addAction(ACTION);
  queue.addAction({ ...ACTION, id: "query", isQuery: true });
  assert.equal(queue.actions.length, 2);
  assert.deepEqual(JSON.parse(storage.getItem("eventnest database user")), [STORED_ACTION]);
});

test("only acknowledged actions are removed, from storage too", () => {
  const storage = new MemoryStorage();
  const queue = new ActionQueue("database user", storage);
  queue.addAction(ACTION);
  queue.addAction({ ...ACTION, id: "second" });
  assert.deepEqual(queue.removeAcknowledged({ [ACTION.id]: {}, unknown: {} }), [ACTION]);
  assert.deepEqual(new ActionQueue("database user", storage).actions, [{ ...ACTION, id: "second" }]);
});
