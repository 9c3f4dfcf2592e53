// Actions that select text and annotate it.

import { getAnchorEntry } from "#rendering/annotations.js";
import { findOverlappingWords } from "#rendering/layout.js";
import { sliceCodePoints, truncateText } from "#rendering/strings.js";
import { listSpanChoices } from "../choices.js";
import { formatType } from "../format.js";
import { selectAnnotation } from "./navigation.js";

/** Select the text from `start` to `end`. `anchorSpan` is the part that stays fixed when Shift extends it. */
export function selectText(editor, sentenceIndex, [start, end], anchorSpan = [start, end]) {
  const { state } = editor;
  if (sentenceIndex !== state.currentSentenceIndex) {
    Object.assign(state, { currentSentenceIndex: sentenceIndex, selectedId: null, showsNearMisses: false });
  }
  state.textSelection = { sentenceIndex, start, end, anchorSpan };
  editor.render();
}

/** Return -1 or 1 if `selection` extends to the left or right of its anchor, else 0. */
function getExtensionDirection({ start, end, anchorSpan }) {
  if (start < anchorSpan[0]) return -1;
  return end > anchorSpan[1] ? 1 : 0;
}

/** Move the text selection by one word in `direction` (1 or -1), or with `extend` move only its free end. */
export function moveTextCursor(editor, direction, { extend }) {
  const { currentSentenceIndex, textSelection, selectedId, annotationIndex } = editor.state;
  const words = editor.textView.getWords(currentSentenceIndex);
  const currentSpan = textSelection
    ? [textSelection.start, textSelection.end]
    : getAnchorEntry(selectedId, annotationIndex)?.annotation.fragments[0];
  const isExtending = extend && textSelection !== null;
  const cursorSide = (isExtending && getExtensionDirection(textSelection)) || direction;
  const cursorWord = currentSpan && findOverlappingWords(words, currentSpan).at(cursorSide > 0 ? -1 : 0);
  const word = cursorWord
    ? (words[words.indexOf(cursorWord) + direction] ?? cursorWord)
    : words.at(direction > 0 ? 0 : -1);
  const anchorSpan = isExtending ? textSelection.anchorSpan : [word.start, word.end];
  const span = [Math.min(word.start, anchorSpan[0]), Math.max(word.end, anchorSpan[1])];
  selectText(editor, currentSentenceIndex, span, anchorSpan);
}

/** Return the text of a span of `sentence`, truncated for a menu. */
export const getSpanText = (sentence, [start, end]) =>
  truncateText(sliceCodePoints(sentence.text, start - sentence.start, end - sentence.start), 60);

export function showTextSelectionMenu(editor) {
  const { state } = editor;
  const { sentenceIndex, start, end } = state.textSelection;
  const text = getSpanText(state.sentences[sentenceIndex], [start, end]);
  const containsSelection = ([fragmentStart, fragmentEnd]) => fragmentStart <= start && end <= fragmentEnd;
  const entityItems = state.currentSentence.mentions
    .filter((mention) => mention.isGiven && mention.isActive && mention.fragments.some(containsSelection))
    .map((entity) => ({
      label: `Select ${entity.text}`,
      hint: formatType(entity.type),
      run: () => selectAnnotation(editor, entity.id),
    }));
  editor.showMenu(`Mark “${text}” as`, [...entityItems, ...listSpanChoices(state, [start, end], text)]);
}
