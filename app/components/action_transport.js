// Delivers the editor's actions to transport.py, in order. Streamlit drops component values that are set in
// quick succession, so each action has a sequence number and is resent until the server replies to it.

import { ActionQueue } from "./action_queue.js";
import { SentenceCache } from "./sentence_cache.js";

export const RESEND_INTERVAL_MS = 1000;
export const INITIAL_RERUN_TIMEOUT_MS = 10_000;

/**
 * Dispatches "change" when the queue or the document changes, "reply" for each acknowledged action, and
 * "pending" on each poll while actions are unacknowledged.
 */
export class ActionTransport extends EventTarget {
  // New on every page load, because a duplicated tab inherits the sessionStorage of the original.
  clientId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  lastSequenceNumber = 0;
  /** The link to the mounted component: `{isMounted(), postRequest(request), rerunApp()}`. */
  channel = null;
  /** The open document, with all of its sentences, or null outside the editor. */
  document = null;
  /** The reason why the server cannot save at present, or null. */
  storeError = null;

  #storage;
  #queue = null;
  #sentenceCache = new SentenceCache();
  #callbacks = new Map();
  #requestCount = 0;
  #isRequestPending = false;
  #lastRequestTime = 0;
  #unansweredSince = null;
  #rerunTimeout = INITIAL_RERUN_TIMEOUT_MS;

  constructor(storage) {
    super();
    this.#storage = storage;
  }

  get pendingActions() {
    return this.#queue?.actions ?? [];
  }

  get unsavedActions() {
    return this.#queue?.unsavedActions ?? [];
  }

  get #lastRequestId() {
    return `${this.clientId} ${this.#requestCount}`;
  }

  /** Queue `action`, and call `onReply` with the server's reply. */
  sendAction(action, onReply) {
    const { clientId } = this;
    const sequenceNumber = ++this.lastSequenceNumber;
    const id = `${clientId} ${sequenceNumber}`;
    this.#queue.addAction({ ...action, id, clientId, sequenceNumber, createdAt: Date.now() });
    this.#callbacks.set(id, onReply);
    this.dispatchEvent(new Event("change"));
    // One request is pending at a time. The next one contains every action that is still unacknowledged.
    if (!this.#isRequestPending) this.#sendRequest();
  }

  handleResponse({ queueId, requestId, replies, storeError, document }) {
    if (queueId !== this.#queue?.id) {
      this.#queue = new ActionQueue(queueId, this.#storage);
      this.#isRequestPending = false;
    }
    this.#unansweredSince = null;
    this.#rerunTimeout = INITIAL_RERUN_TIMEOUT_MS;
    this.storeError = storeError;
    this.document = document && {
      ...document,
      sentences: this.#sentenceCache.applyDelta(document.sentenceDelta),
    };
    const acknowledgedActions = this.#queue.removeAcknowledged(replies);
    if (!requestId || requestId === this.#lastRequestId) this.#isRequestPending = false;
    this.dispatchEvent(new Event("change"));
    for (const action of acknowledgedActions) {
      const reply = replies[action.id];
      this.dispatchEvent(new CustomEvent("reply", { detail: { ...reply, action } }));
      this.#callbacks.get(action.id)?.(reply);
      this.#callbacks.delete(action.id);
    }
    if (this.pendingActions.length && !this.#isRequestPending && !storeError) this.#sendRequest();
  }

  /** Resend unacknowledged actions, or request new suggestions while the model runs. Call it periodically. */
  pollServer() {
    // Fallback for a lost fragment. The timeout doubles, so that a slow action can complete.
    if (this.#unansweredSince !== null && Date.now() - this.#unansweredSince > this.#rerunTimeout) {
      this.#rerunTimeout *= 2;
      this.rerunApp();
    }
    const isResendDue = Date.now() - this.#lastRequestTime > RESEND_INTERVAL_MS;
    if (this.pendingActions.length) {
      if (isResendDue) this.#sendRequest();
      this.dispatchEvent(new Event("pending"));
    } else if (this.document?.isSuggesting && (isResendDue || !this.#isRequestPending)) {
      this.#sendRequest();
    }
  }

  rerunApp() {
    if (this.channel.isMounted()) this.channel.rerunApp();
  }

  #sendRequest() {
    if (!this.channel.isMounted()) return;
    this.#requestCount += 1;
    this.#isRequestPending = true;
    this.#lastRequestTime = Date.now();
    this.#unansweredSince ??= Date.now();
    this.channel.postRequest({
      requestId: this.#lastRequestId,
      queueId: this.#queue.id,
      actions: this.pendingActions,
      baseVersion: this.#sentenceCache.latestVersion,
    });
  }
}
