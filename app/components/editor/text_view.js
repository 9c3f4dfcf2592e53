// The document's text, one row per sentence. Only the rows near the viewport are rendered with arcs.

import { collectSubtreeIds, getAnchorEntry, isRejected } from "#rendering/annotations.js";
import { highlightEvent, renderSentence, renderWordBoxes } from "#rendering/arcs.js";
import { createHtml, createSvg } from "#rendering/dom.js";
import { findOverlappingWords } from "#rendering/layout.js";
import { joinTruthy, sliceCodePoints } from "#rendering/strings.js";
import { measureText } from "#rendering/text_metrics.js";

// The width of a row's border and finish toggle in editor.css.
const GUTTER_WIDTH = 52;
const MIN_SENTENCE_WIDTH = 240;

/** Return the x coordinate of the text `offset`, clamped to `word`. */
export const getCaretX = (word, offset) =>
  word.x + measureText(sliceCodePoints(word.text, 0, Math.max(0, offset - word.start)), "text");

export class TextView {
  element = createHtml("div", { class: "text" });
  #state;
  #onToggleFinished;
  #intersectionObserver;
  #rows = [];

  /** `onToggleFinished` receives the index of the sentence whose number was clicked. */
  constructor(state, onToggleFinished) {
    this.#state = state;
    this.#onToggleFinished = onToggleFinished;
    const handleIntersections = (entries) => {
      for (const { target, isIntersecting } of entries) target.row.isNearViewport = isIntersecting;
      this.render();
    };
    this.#intersectionObserver = new IntersectionObserver(handleIntersections, {
      root: this.element,
      rootMargin: "600px 0px",
    });
    new ResizeObserver(() => this.render()).observe(this.element);
  }

  getSvg(sentenceIndex) {
    return this.#rows[sentenceIndex]?.svg;
  }

  getWords(sentenceIndex) {
    return this.#rows[sentenceIndex].layout.words;
  }

  /** Replace all rows with plain-text rows for the state's document. */
  resetRows() {
    const { sentences, document } = this.#state;
    this.#intersectionObserver.disconnect();
    this.#rows = sentences.map((sentence, sentenceIndex) => this.#createRow(sentence, sentenceIndex));
    const footer = createHtml(
      "div",
      { class: "text-footer muted" },
      !sentences.length && "This document has no text.",
      document.unrenderedLines.length > 0 && [
        "Other lines, kept as they are:",
        createHtml("pre", {}, document.unrenderedLines.join("\n")),
      ],
    );
    this.element.replaceChildren(...this.#rows.map((row) => row.element), footer);
    this.element.scrollTop = 0;
  }

  #createRow(sentence, sentenceIndex) {
    const finishToggle = createHtml("button", {
      class: "finish-toggle",
      tabindex: -1,
      onclick: () => this.#onToggleFinished(sentenceIndex),
    });
    const body = createHtml("div", { class: "body" }, sentence.text);
    const element = createHtml("div", { class: "row", "data-sentence": sentenceIndex }, finishToggle, body);
    element.row = { sentenceIndex, element, finishToggle, body };
    this.#intersectionObserver.observe(element);
    return element.row;
  }

  render() {
    if (!this.#rows.length) return;
    const { selectedId, annotationIndex, currentSentenceIndex } = this.#state;
    const width = Math.max(MIN_SENTENCE_WIDTH, this.element.clientWidth - GUTTER_WIDTH - 8);
    const highlightedIds = collectSubtreeIds(selectedId, annotationIndex);
    for (const row of this.#rows) {
      const isCurrent = row.sentenceIndex === currentSentenceIndex;
      // The row that was current until now needs its highlight removed, even if it is far from the viewport.
      const needsRender = row.isNearViewport || isCurrent || row.isCurrent;
      row.isCurrent = isCurrent;
      if (needsRender) this.#renderRow(row, width, highlightedIds);
    }
  }

  #renderRow(row, width, highlightedIds) {
    const { isFinished } = this.#state.sentences[row.sentenceIndex];
    this.#updateSvg(row, width);
    row.element.className = joinTruthy("row rendered", row.isCurrent && "current", isFinished && "finished");
    row.finishToggle.textContent = joinTruthy(isFinished && "✓", row.sentenceIndex + 1);
    row.finishToggle.title = isFinished
      ? "Finished. Click to reopen"
      : "Accept what is suggested, and finish this sentence";
    highlightEvent(row.svg, highlightedIds);
    this.#renderTextSelection(row);
  }

  /** Set `row.svg` and `row.layout`, unless their inputs are unchanged. */
  #updateSvg(row, width) {
    const { sentences, annotationIndex, document } = this.#state;
    const sentence = sentences[row.sentenceIndex];
    const events = this.#state.getRenderedEvents(row.sentenceIndex);
    const usedIds = new Set(
      events.flatMap((event) => [event.trigger, ...event.arguments.map(({ target }) => target)]),
    );
    const rejectedTriggerIds = new Set(sentence.events.filter(isRejected).map((event) => event.trigger));
    const mentions = sentence.mentions.filter(
      ({ id, isActive }) => usedIds.has(id) || (isActive && !rejectedTriggerIds.has(id)),
    );
    // An arc to another sentence shows the text of its target, so that text is an input too.
    const anchorTexts = [...usedIds].map((id) => getAnchorEntry(id, annotationIndex)?.annotation.text);
    const renderKey = JSON.stringify([mentions, sentence.relations, events, anchorTexts, width]);
    if (renderKey === row.renderKey) return;
    const options = { ...document.labelSettings, annotationIndex, width, events, mentions };
    Object.assign(row, { renderKey }, renderSentence(sentence, options));
    row.body.replaceChildren(row.svg);
  }

  #renderTextSelection({ svg, layout, sentenceIndex }) {
    svg.querySelector(".text-selection")?.remove();
    const { textSelection } = this.#state;
    if (textSelection?.sentenceIndex !== sentenceIndex) return;
    const { start, end } = textSelection;
    const selectedParts = findOverlappingWords(layout.words, [start, end]).map((word) => {
      const x = getCaretX(word, start);
      return { lineIndex: word.lineIndex, x, width: getCaretX(word, end) - x };
    });
    svg.append(createSvg("g", { class: "text-selection" }, renderWordBoxes(selectedParts, layout.lines)));
  }

  /** Render, and scroll the current sentence into view. */
  scrollToCurrentSentence() {
    const index = this.#state.currentSentenceIndex;
    if (!this.#rows[index]) return;
    // Adjacent rows grow when they are rendered, which after the scroll would push the sentence out of view.
    for (const row of this.#rows.slice(Math.max(0, index - 2), index + 3)) row.isNearViewport = true;
    this.render();
    const rowRect = this.#rows[index].element.getBoundingClientRect();
    const viewRect = this.element.getBoundingClientRect();
    if (rowRect.top < viewRect.top || rowRect.bottom > viewRect.bottom - 60) {
      const topMargin = Math.max(0, Math.min(120, viewRect.height - rowRect.height));
      this.element.scrollTop += rowRect.top - viewRect.top - topMargin;
    }
  }

  /** Return the viewport rectangle of the selected text, else of the selected annotation's mention. */
  getSelectionRect() {
    const { currentSentenceIndex, selectedId, annotationIndex } = this.#state;
    const svg = this.getSvg(currentSentenceIndex);
    if (!svg) return undefined;
    const mentionId = getAnchorEntry(selectedId, annotationIndex)?.annotation.id;
    const mentionGroup = [...svg.querySelectorAll(".mention")].find(
      (group) => group.dataset.ids === mentionId,
    );
    return (svg.querySelector(".text-selection") ?? mentionGroup)?.getBoundingClientRect();
  }

  /**
   * Return what is under a pointer event: its `row`, and where they apply the `word`, the `x` in the row,
   * `arcEventIds`, `labelMentionId` for a label, and `mentionId` for a label or the innermost mention.
   */
  findPointerTarget({ clientX, clientY }) {
    const element = this.element.getRootNode().elementFromPoint(clientX, clientY);
    const row = element?.closest(".row")?.row;
    if (!row?.svg) return { row };
    const { lines, words, labels } = row.layout;
    const { left, top } = row.svg.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const lineIndex = lines.findIndex(({ textTop, bottom }) => textTop <= y && y < bottom);
    const word = words.find(
      (other) => other.lineIndex === lineIndex && other.x - 3 <= x && x < other.x + other.width + 3,
    );
    const [innermostLabel] = labels
      .filter((label) => label.fragments.flat().includes(word))
      .sort((a, b) => a.spanWidth - b.spanWidth);
    const labelMentionId = element.closest("[data-mention]")?.dataset.mention;
    const arcEventIds = element.closest(".arc")?.dataset.ids.split(" ").filter(Boolean);
    return {
      row,
      word,
      x,
      arcEventIds,
      labelMentionId,
      mentionId: labelMentionId ?? innermostLabel?.mention.id,
    };
  }
}
