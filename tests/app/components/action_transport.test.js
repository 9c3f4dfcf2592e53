import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";
import {
  ActionTransport,
  INITIAL_RERUN_TIMEOUT_MS,
  RESEND_INTERVAL_MS,
} from "#components/action_transport.js";
import { MemoryStorage } from "../../support/sample_views.js";

/** An `ActionTransport` whose channel records its requests. */
class TransportFixture {
  requests = [];
  rerunCount = 0;
  isMounted = true;

  constructor(storage = new MemoryStorage()) {
    this.transport = new ActionTransport(storage);
    this.transport.channel = {
      isMounted: () => this.isMounted,
      postRequest: (request) => this.requests.push(request),
      rerunApp: () => this.rerunCount++,
    };
    this.sendResponse();
  }

  /** The operations of each request. */
  get sentOperations() {
    return this.requests.map(({ actions }) => actions.map(({ operation }) => operation));
  }

  sendOperations(...operations) {
    for (const operation of operations) this.transport.sendAction({ operation, parameters: {} });
  }

  sendResponse(fields = {}) {
    this.transport.handleResponse({
      queueId: "queue",
      requestId: null,
      replies: {},
      storeError: null,
      document: null,
      ...fields,
    });
  }

  acknowledgeRequest({ requestId, actions } = this.requests.at(-1)) {
    this.sendResponse({
      requestId,
      replies: Object.fromEntries(actions.map(({ id }) => [id, { label: "done" }])),
    });
  }

  pollAfter(milliseconds) {
    mock.timers.tick(milliseconds);
    this.transport.pollServer();
  }
}

const buildDocument = (sentenceDelta, fields = {}) => ({ id: 1, sentenceDelta, ...fields });
const FULL_DELTA = {
  version: "v1",
  baseVersion: null,
  sentenceCount: 2,
  changedSentences: { 0: "a", 1: "b" },
};

beforeEach(() => mock.timers.enable({ apis: ["Date"], now: 1_000_000 }));
afterEach(() => mock.timers.reset());

test("actions that are sent during a pending request are batched in order", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept", "reject", "undo");
  fixture.acknowledgeRequest();
  assert.deepEqual(fixture.sentOperations, [["accept"], ["reject", "undo"]]);
  assert.deepEqual(
    fixture.requests[1].actions.map((action) => action.sequenceNumber),
    [2, 3],
  );
});

test("an unacknowledged action is resent with the same ID after the resend interval", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept");
  fixture.pollAfter(RESEND_INTERVAL_MS);
  assert.equal(fixture.requests.length, 1);
  fixture.pollAfter(1);
  const [first, second] = fixture.requests;
  assert.deepEqual(second.actions, first.actions);
  assert.notEqual(second.requestId, first.requestId);
});

test("a repeated reply calls the callback once", () => {
  const fixture = new TransportFixture();
  const onReply = mock.fn();
  fixture.transport.sendAction({ operation: "accept" }, onReply);
  fixture.acknowledgeRequest();
  fixture.acknowledgeRequest();
  assert.deepEqual(
    onReply.mock.calls.map((call) => call.arguments),
    [[{ label: "done" }]],
  );
});

test("a response to an earlier request does not start another request", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept", "reject");
  fixture.pollAfter(RESEND_INTERVAL_MS + 1);
  fixture.acknowledgeRequest(fixture.requests[0]);
  assert.deepEqual(fixture.sentOperations, [["accept"], ["accept", "reject"]]);
});

test("after a store error the retry waits for the resend interval", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept");
  fixture.sendResponse({ requestId: fixture.requests[0].requestId, storeError: "disk full" });
  assert.deepEqual([fixture.requests.length, fixture.transport.storeError], [1, "disk full"]);
  fixture.pollAfter(RESEND_INTERVAL_MS + 1);
  assert.equal(fixture.requests.length, 2);
});

test("stored actions are sent after a reload with their original client ID", () => {
  const storage = new MemoryStorage();
  const original = new TransportFixture(storage);
  original.sendOperations("accept");
  const reloaded = new TransportFixture(storage);
  assert.equal(reloaded.requests[0].actions[0].clientId, original.transport.clientId);
  assert.notEqual(reloaded.transport.clientId, original.transport.clientId);
});

test("actions are sent only to the database and user that they were made for", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept");
  fixture.sendResponse({ queueId: "other queue" });
  fixture.pollAfter(RESEND_INTERVAL_MS + 1);
  assert.equal(fixture.requests.length, 1);
  fixture.sendResponse();
  assert.deepEqual(fixture.sentOperations, [["accept"], ["accept"]]);
});

test("nothing is sent while the component is unmounted", () => {
  const fixture = new TransportFixture();
  fixture.isMounted = false;
  fixture.sendOperations("accept");
  fixture.pollAfter(2 * INITIAL_RERUN_TIMEOUT_MS);
  assert.deepEqual([fixture.requests.length, fixture.rerunCount], [0, 0]);
  fixture.isMounted = true;
  fixture.sendResponse();
  assert.deepEqual(fixture.sentOperations, [["accept"]]);
});

test("without a response the app is rerun, with a timeout that doubles", () => {
  const fixture = new TransportFixture();
  fixture.sendOperations("accept");
  const rerunCounts = [INITIAL_RERUN_TIMEOUT_MS, 1, INITIAL_RERUN_TIMEOUT_MS - 1, 1].map((milliseconds) => {
    fixture.pollAfter(milliseconds);
    return fixture.rerunCount;
  });
  assert.deepEqual(rerunCounts, [0, 1, 1, 2]);
});

test("the server is polled only while the model is generating suggestions", () => {
  const fixture = new TransportFixture();
  fixture.sendResponse({ document: buildDocument(FULL_DELTA) });
  fixture.pollAfter(RESEND_INTERVAL_MS + 1);
  assert.equal(fixture.requests.length, 0);
  fixture.sendResponse({ document: buildDocument(FULL_DELTA, { isSuggesting: true }) });
  fixture.pollAfter(1);
  assert.partialDeepStrictEqual(fixture.requests, [{ baseVersion: "v1" }]);
});

test("a sentence delta is applied to its base version, which need not be the latest", () => {
  const fixture = new TransportFixture();
  const buildDelta = (version, changedSentences) => ({
    version,
    baseVersion: "v1",
    sentenceCount: 2,
    changedSentences,
  });
  for (const delta of [FULL_DELTA, buildDelta("v2", { 0: "c" }), buildDelta("v3", { 1: "d" })]) {
    fixture.sendResponse({ document: buildDocument(delta) });
  }
  assert.deepEqual(fixture.transport.document.sentences, ["a", "d"]);
});
