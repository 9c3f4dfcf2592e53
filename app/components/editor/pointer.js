// Mouse input in the text view: clicks, drags that select text, and drags from a trigger to an argument.
// A `target` is a result of `TextView.findPointerTarget`.

import { isEvent } from "#rendering/annotations.js";
import { createSvg, setAttributes } from "#rendering/dom.js";
import { handleMentionClick, linkMention, linkSpan } from "./actions/linking.js";
import { cycleSelection, selectSentence } from "./actions/navigation.js";
import { selectText, showTextSelectionMenu } from "./actions/text_selection.js";
import { listLinkChoices, resolveMention } from "./choices.js";
import { getPointerRect } from "./dialog.js";
import { getCaretX } from "./text_view.js";

const DRAG_THRESHOLD_PX = 5;

const getWordSpan = ({ word }) => [word.start, word.end];

/** Return the empty span at the character boundary that is nearest to `target`. */
function getCaretSpan({ word, x }) {
  const distances = Array.from({ length: word.end - word.start + 1 }, (_, i) =>
    Math.abs(getCaretX(word, word.start + i) - x),
  );
  const offset = word.start + distances.indexOf(Math.min(...distances));
  return [offset, offset];
}

function handleClick(editor, target, event) {
  const { sentenceIndex } = target.row;
  if (target.arcEventIds?.length) {
    cycleSelection(editor, target.arcEventIds);
  } else if (target.mentionId) {
    handleMentionClick(editor, target.mentionId, getPointerRect(event));
  } else if (target.word) {
    selectText(editor, sentenceIndex, getWordSpan(target));
    showTextSelectionMenu(editor);
  } else {
    selectSentence(editor, sentenceIndex, { scroll: false });
  }
}

/** Start a drag that selects whole words, or characters while Alt is held. */
function startTextDrag(editor, source) {
  return {
    handleMove(event) {
      const target = editor.textView.findPointerTarget(event);
      if (!source.word || !target.word || target.row !== source.row) return;
      const offsets = [source, target].flatMap(event.altKey ? getCaretSpan : getWordSpan);
      selectText(editor, source.row.sentenceIndex, [Math.min(...offsets), Math.max(...offsets)]);
    },
    handleDrop() {
      const { textSelection } = editor.state;
      if (textSelection && textSelection.start < textSelection.end) showTextSelectionMenu(editor);
    },
  };
}

/** Start a drag from a trigger's label. Its line and highlights are removed when `signal` is aborted. */
function startLinkDrag(editor, source, downEvent, signal) {
  const { state, textView } = editor;
  const triggerId = source.labelMentionId;
  const getSvgPoint = ({ clientX, clientY }) => {
    const { left, top } = source.row.svg.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const [x1, y1] = getSvgPoint(downEvent);
  const line = createSvg("line", { class: "drag-line", x1, y1 });
  source.row.svg.append(line);
  const dropTargets = [...textView.element.querySelectorAll("[data-mention]")].filter(
    ({ dataset }) =>
      state.annotationIndex.has(dataset.mention) && listLinkChoices(state, triggerId, dataset.mention).length,
  );
  for (const label of dropTargets) label.classList.add("drop-target");
  signal.addEventListener("abort", () => {
    line.remove();
    for (const label of dropTargets) label.classList.remove("drop-target");
  });
  return {
    handleMove(event) {
      const [x2, y2] = getSvgPoint(event);
      setAttributes(line, { x2, y2 });
    },
    handleDrop(event) {
      const target = textView.findPointerTarget(event);
      const anchorRect = getPointerRect(event);
      if (target.mentionId) linkMention(editor, triggerId, target.mentionId, anchorRect);
      else if (target.word)
        linkSpan(editor, triggerId, target.row.sentenceIndex, getWordSpan(target), anchorRect);
    },
  };
}

export function handlePointerDown(editor, downEvent) {
  const source = editor.textView.findPointerTarget(downEvent);
  if (downEvent.button !== 0 || !source.row || downEvent.target.closest(".finish-toggle")) return;
  downEvent.preventDefault();
  editor.focus();
  const isOnTrigger =
    source.labelMentionId && resolveMention(editor.state, source.labelMentionId).some(isEvent);
  const abortController = new AbortController();
  const { signal } = abortController;
  let drag = null;

  function handlePointerMove(event) {
    if (
      Math.hypot(event.clientX - downEvent.clientX, event.clientY - downEvent.clientY) > DRAG_THRESHOLD_PX
    ) {
      drag ??= isOnTrigger ? startLinkDrag(editor, source, downEvent, signal) : startTextDrag(editor, source);
    }
    drag?.handleMove(event);
  }

  function handlePointerUp(event) {
    abortController.abort();
    if (drag) drag.handleDrop(event);
    else handleClick(editor, source, event);
  }

  addEventListener("pointermove", handlePointerMove, { signal });
  addEventListener("pointerup", handlePointerUp, { signal });
  addEventListener("pointercancel", () => abortController.abort(), { signal });
}
