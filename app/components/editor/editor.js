// The editor: it owns the state and the views, connects them to the transport, and dispatches shortcuts.

import { collectSubtreeIds } from "#rendering/annotations.js";
import { createHtml } from "#rendering/dom.js";
import { GraphFrame } from "../graph_frame.js";
import { toggleFinished } from "./actions/decisions.js";
import { selectAnnotation, selectSentence } from "./actions/navigation.js";
import { findCommands, isCommandEnabled } from "./commands.js";
import { Dialog } from "./dialog.js";
import { formatCount } from "./format.js";
import { renderPanel } from "./panel.js";
import { handlePointerDown } from "./pointer.js";
import { getShortcut } from "./shortcuts.js";
import { EditorState } from "./state.js";
import { TextView } from "./text_view.js";
import { renderToolbar } from "./toolbar.js";

// The reply to these operations names the annotation to select, so shortcuts are buffered until it arrives.
const REFOCUSING_OPERATIONS = new Set(["add_event", "add_entity", "set_argument", "split"]);
const REPLY_TIMEOUT_MS = 2000;
// Browsers limit the rate of `history.replaceState` calls.
const URL_DEBOUNCE_MS = 150;
const EMPTY_GRAPH = { nodes: [], edges: [] };

export class Editor {
  state = new EditorState();
  #transport;
  #graphFrame;
  #toolbar = createHtml("div", { class: "toolbar" });
  #panel = createHtml("div", { class: "events" });
  #saveStatus = createHtml("span", { class: "save-status", role: "status" });
  #message = createHtml("span", { class: "message", "aria-live": "polite" });
  #renderKeys = new Map();
  #bufferedShortcuts = null;
  // The sequence number of the last action that was sent before `showMessage` was called.
  #messageSequenceNumber = 0;
  #urlTimer = null;

  /** Aborting `signal` removes the editor's listeners from `transport` and the window. */
  constructor(transport, graphPageHtml, signal) {
    this.#transport = transport;
    this.textView = new TextView(this.state, (sentenceIndex) => toggleFinished(this, sentenceIndex));
    this.dialog = new Dialog(() => {
      this.state.textSelection = null;
      this.focus();
      this.render();
    });
    this.#graphFrame = new GraphFrame(graphPageHtml, signal, ({ nodeId }) => {
      this.focus();
      if (nodeId) selectAnnotation(this, nodeId);
    });
    this.element = createHtml(
      "div",
      { class: "editor", tabindex: 0, "aria-label": "Event editor" },
      this.#toolbar,
      this.textView.element,
      createHtml("aside", {}, this.#panel, this.#graphFrame.element),
      createHtml("footer", {}, this.#saveStatus, this.#message),
      this.dialog.element,
    );
    this.textView.element.addEventListener("pointerdown", (event) => handlePointerDown(this, event));
    transport.addEventListener("change", () => this.syncDocument(), { signal });
    transport.addEventListener("pending", () => this.#renderSaveStatus(), { signal });
    transport.addEventListener("reply", ({ detail }) => this.#showReply(detail), { signal });
    // The capture phase precedes Streamlit's listener, which has its own shortcuts for R and C.
    addEventListener("keydown", (event) => this.#handleKeyDown(event), { signal, capture: true });
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /** Update the state from the transport's document and pending actions, and render it. */
  syncDocument() {
    const { document, pendingActions } = this.#transport;
    if (!document) return;
    const { state } = this;
    const isNewDocument = document.id !== state.document?.id;
    const wasAwaitingSuggestions =
      state.document?.isSuggesting &&
      !state.selectedId &&
      !state.textSelection &&
      !state.getListedEvents().length;
    state.setDocument(document, pendingActions);
    if (isNewDocument) {
      this.#showNewDocument();
    } else if (wasAwaitingSuggestions && state.getListedEvents().length && !this.dialog.isOpen) {
      selectSentence(this, state.currentSentenceIndex, { scroll: false });
    } else {
      this.render();
    }
    if (document.suggestionError) this.showError(document.suggestionError);
  }

  /** Select the event or sentence that the URL names, else the first unfinished sentence. */
  #showNewDocument() {
    const { document, sentences, annotationIndex } = this.state;
    const query = new URLSearchParams(location.search);
    const urlSentenceIndex = query.get("sentence") - 1;
    this.textView.resetRows();
    this.showMessage("");
    if (annotationIndex.has(document.initialEventId)) {
      selectAnnotation(this, document.initialEventId, { scroll: true });
    } else if (query.get("document") === String(document.id) && sentences[urlSentenceIndex]) {
      selectSentence(this, urlSentenceIndex);
    } else {
      selectSentence(
        this,
        Math.max(
          0,
          sentences.findIndex(({ isFinished }) => !isFinished),
        ),
      );
    }
    this.render();
    this.focus();
  }

  /** With `scroll`, also scroll the current sentence into view. */
  render({ scroll = false } = {}) {
    const { currentSentence, selectedId, annotationIndex } = this.state;
    if (scroll) this.textView.scrollToCurrentSentence();
    else this.textView.render();
    this.#updateChildren(this.#toolbar, renderToolbar(this));
    this.#renderPanel();
    this.#renderSaveStatus();
    this.#graphFrame.showGraph(
      currentSentence?.graph ?? EMPTY_GRAPH,
      collectSubtreeIds(selectedId, annotationIndex),
    );
    clearTimeout(this.#urlTimer);
    this.#urlTimer = setTimeout(() => this.#syncUrl(), URL_DEBOUNCE_MS);
  }

  #renderPanel() {
    const { document, currentSentence } = this.state;
    const scrollTop = this.#panel.querySelector(".list")?.scrollTop ?? 0;
    if (!this.#updateChildren(this.#panel, renderPanel(this), [document.id, currentSentence?.events])) return;
    const list = this.#panel.querySelector(".list");
    if (list) list.scrollTop = scrollTop;
    this.#panel.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Replace the children of `parent` if their markup or `listenerData` has changed, and return whether it
   * had. Replacing a button between mousedown and mouseup, as any reply could, would lose the click.
   */
  #updateChildren(parent, children, listenerData = null) {
    const elements = children.filter(Boolean);
    const renderKey = JSON.stringify([elements.map((element) => element.outerHTML), listenerData]);
    if (renderKey === this.#renderKeys.get(parent)) return false;
    this.#renderKeys.set(parent, renderKey);
    const hadFocus = parent.contains(parent.getRootNode().activeElement);
    parent.replaceChildren(...elements);
    if (hadFocus) this.focus();
    return true;
  }

  #syncUrl() {
    const url = new URL(location.href);
    if (!this.element.isConnected || url.searchParams.get("document") !== String(this.state.document.id))
      return;
    url.searchParams.set("sentence", this.state.currentSentenceIndex + 1);
    url.searchParams.delete("event");
    if (url.href !== location.href) history.replaceState(history.state, "", url);
  }

  #renderSaveStatus() {
    const { unsavedActions, storeError } = this.#transport;
    const [oldestAction] = unsavedActions;
    const isStalled = Boolean(
      oldestAction && (storeError || Date.now() - oldestAction.createdAt > REPLY_TIMEOUT_MS),
    );
    let text = this.state.document?.isSuggesting ? "Saved. The model is reading…" : "Saved";
    if (isStalled) {
      const reason = storeError ?? "Waiting for the server; saving resumes when it is back.";
      text = `${formatCount(unsavedActions.length, "change")} not saved. ${reason}`;
    } else if (oldestAction) {
      text = "Saving…";
    }
    this.#saveStatus.textContent = text;
    this.#saveStatus.classList.toggle("error", isStalled);
  }

  #showReply({ action, error, label }) {
    if (error) this.showError(error);
    // A success does not replace a message that was shown after its action was sent.
    else if (label && action.sequenceNumber > this.#messageSequenceNumber) this.#renderMessage(label, false);
  }

  showMessage(text, { isError = false } = {}) {
    this.#messageSequenceNumber = this.#transport.lastSequenceNumber;
    this.#renderMessage(text, isError);
  }

  showError(text) {
    this.showMessage(text, { isError: true });
  }

  #renderMessage(text, isError) {
    this.#message.textContent = text;
    this.#message.classList.toggle("error", isError);
  }

  /** Each of `items` is a choice (see choices.js), or `{label, hint, run}`. */
  showMenu(title, items, anchorRect = this.textView.getSelectionRect()) {
    const runItem = (item) => (item.run ? item.run() : this.sendOperation(item.operation, item.parameters));
    this.dialog.showMenu(title, items, runItem, { anchorRect, typeStyles: this.state.typeStyles });
  }

  /** Send an operation that modifies the document. `operation` is a key of `HANDLERS` in handlers.py. */
  sendOperation(operation, parameters = {}) {
    if (!REFOCUSING_OPERATIONS.has(operation)) {
      this.#sendAction({ operation, parameters });
      return;
    }
    const { state } = this;
    const documentId = state.document.id;
    // Until the new annotation arrives, a shortcut must not apply to the old one.
    if (operation !== "set_argument" || parameters.copy) state.selectedId = null;
    const selectResult = ({ focusId }) => {
      if (documentId === state.document.id && state.annotationIndex.has(focusId) && !state.textSelection) {
        selectAnnotation(this, focusId);
      }
    };
    this.#sendAction({ operation, parameters }, this.#bufferShortcuts(selectResult));
  }

  /** Send a request that modifies nothing, and call `onSuccess` with the reply unless it is an error. */
  sendQuery(operation, parameters, onSuccess) {
    const handleReply = (reply) => {
      if (!reply.error) onSuccess?.(reply);
    };
    this.#sendAction({ operation, parameters, isQuery: true }, this.#bufferShortcuts(handleReply));
  }

  #sendAction(action, onReply) {
    const { id: documentId, projectId, isAssigned, lastActionId: lastSeenActionId } = this.state.document;
    this.#transport.sendAction({ projectId, isAssigned, documentId, lastSeenActionId, ...action }, onReply);
  }

  /**
   * Start buffering shortcuts, and return a reply callback that calls `onReply` and then runs them. They are
   * discarded if the reply is an error, opens a dialog, or takes longer than `REPLY_TIMEOUT_MS`.
   */
  #bufferShortcuts(onReply) {
    const buffer = [];
    this.#bufferedShortcuts = buffer;
    const stopBuffering = () => {
      if (this.#bufferedShortcuts !== buffer) return [];
      this.#bufferedShortcuts = null;
      return buffer;
    };
    const timer = setTimeout(stopBuffering, REPLY_TIMEOUT_MS);
    return (reply) => {
      clearTimeout(timer);
      const shortcuts = stopBuffering();
      onReply(reply);
      for (const shortcut of shortcuts) {
        if (!this.dialog.isOpen && !reply.error) this.#runShortcut(shortcut);
      }
    };
  }

  #handleKeyDown(event) {
    const [target] = event.composedPath();
    const isInEditor = event.composedPath().includes(this.element);
    if (!this.state.document || (isInEditor && this.dialog.isOpen)) return;
    // After a download, a Streamlit dialog stays open while the focus is on the body.
    if (!isInEditor && document.querySelector("[role=dialog]")) return;
    const isInOtherWidget =
      !isInEditor && target.closest?.("input, textarea, select, [role=listbox], [role=menu]");
    const activatesButton = event.key === "Enter" && target.closest?.("button, a");
    const shortcut = getShortcut(event);
    if (isInOtherWidget || activatesButton || !findCommands(shortcut).length) return;
    event.preventDefault();
    event.stopPropagation();
    this.#runShortcut(shortcut);
  }

  #runShortcut(shortcut) {
    if (this.#bufferedShortcuts) this.#bufferedShortcuts.push(shortcut);
    else
      findCommands(shortcut)
        .find((command) => isCommandEnabled(command, this.state))
        ?.run(this, shortcut);
  }
}
