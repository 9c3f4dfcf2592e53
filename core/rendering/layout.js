// Computes the positions of a sentence's words, mention labels and arcs. It does not use the DOM: the caller
// supplies `measureText(text, fontName)`. Offsets are code points, and coordinates are pixels.

export const TEXT_HEIGHT = 24;
export const LABEL_HEIGHT = 17;
export const MARGIN = 12;
const ARC_LEVEL_HEIGHT = 14;
// A mention of more words than this may be wrapped.
const MAX_UNBROKEN_WORD_COUNT = 5;

const CJK = "\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}";
const WORD_PATTERN = new RegExp(`[${CJK}]|(?:(?![${CJK}])[\\p{L}\\p{N}\\p{M}]){1,40}|\\S`, "gu");
const BREAK_AFTER_PATTERN = new RegExp(`[${CJK}，。、；\\-/]$`, "u");

/** Split `sentence` into `{start, end, text, followsSpace}` words, also at the boundaries of `mentions`. */
export function splitWords(sentence, mentions) {
  const boundaries = new Set(mentions.flatMap((mention) => mention.fragments.flat()));
  const words = [];
  let utf16Offset = 0;
  let offset = sentence.start;
  for (const match of sentence.text.matchAll(WORD_PATTERN)) {
    let followsSpace = match.index > utf16Offset;
    offset += match.index - utf16Offset; // each whitespace character is one UTF-16 unit
    utf16Offset = match.index + match[0].length;
    let word = null;
    for (const character of match[0]) {
      if (!word || boundaries.has(offset)) {
        word = { start: offset, text: "", followsSpace };
        words.push(word);
      }
      word.text += character;
      word.end = ++offset;
      followsSpace = false;
    }
  }
  return words;
}

export const findOverlappingWords = (words, [start, end]) =>
  words.filter((word) => word.start < end && start < word.end);

/** Return one `{lineIndex, left, right}` box for each line that contains some of `words`. */
export function computeLineBoxes(words) {
  const boxes = [];
  for (const { lineIndex, x, width } of words) {
    if (boxes.at(-1)?.lineIndex !== lineIndex) boxes.push({ lineIndex, left: x });
    boxes.at(-1).right = x + width;
  }
  return boxes;
}

/** Measure `words`, and pad each mention that is narrower than its label. */
function measureWords(words, labels, measureText) {
  for (const word of words) {
    Object.assign(word, { width: measureText(word.text, "text"), paddingLeft: 0, paddingRight: 0 });
  }
  for (const label of labels) {
    const [firstWord, lastWord] = [label.words[0], label.words.at(-1)];
    const padding = (label.width - label.words.reduce((sum, word) => sum + word.width, 0)) / 2;
    firstWord.paddingLeft = Math.max(firstWord.paddingLeft, padding, 2);
    lastWord.paddingRight = Math.max(lastWord.paddingRight, padding, 2);
    for (const word of label.words.slice(1)) {
      word.isKeptWithPrevious = label.words.length <= MAX_UNBROKEN_WORD_COUNT;
    }
  }
}

/** Set `lineIndex` and `x` on each of `words`, and return the line count. */
function wrapWords(words, width, spaceWidth) {
  const getOuterWidth = (word) =>
    word.paddingLeft + word.width + word.paddingRight + (word.followsSpace ? spaceWidth : 0);
  const canBreakBefore = (i) =>
    !words[i].isKeptWithPrevious && (words[i].followsSpace || BREAK_AFTER_PATTERN.test(words[i - 1].text));
  let lineIndex = 0;
  let x = MARGIN;
  for (const [i, word] of words.entries()) {
    let requiredWidth = getOuterWidth(word);
    if (i > 0 && canBreakBefore(i)) {
      for (let j = i + 1; j < words.length && !canBreakBefore(j); j++)
        requiredWidth += getOuterWidth(words[j]);
    }
    if (x > MARGIN && x + requiredWidth > width - MARGIN) {
      lineIndex += 1;
      x = MARGIN;
    } else if (word.followsSpace) {
      x += spaceWidth;
    }
    Object.assign(word, { lineIndex, x: x + word.paddingLeft });
    x = word.x + word.width + word.paddingRight;
  }
  return lineIndex + 1;
}

/** Set each item's `level` above all overlapping items of a smaller `spanWidth`. Return the level count. */
function assignLevels(items) {
  const sortedItems = items.toSorted((a, b) => a.spanWidth - b.spanWidth);
  for (const [i, item] of sortedItems.entries()) {
    const itemsBelow = sortedItems
      .slice(0, i)
      .filter((other) => other.left < item.right && item.left < other.right);
    item.level = countLevels(itemsBelow);
  }
  return countLevels(items);
}

const countLevels = (items) => items.reduce((count, item) => Math.max(count, item.level + 1), 0);

/**
 * Split `arc` into segments, each on one line. An arc between two lines has two segments, which run to the
 * margins. An arc without a `target` label, whose argument is in another sentence, has one open end.
 */
function splitArc(arc, width, measureText) {
  const { source, target } = arc;
  const createMarginEndpoint = (isRight) => ({ x: isRight ? width - 2 : 2 });
  const start = { label: source, x: source.center };
  if (!target) {
    const length = measureText(arc.text, "arc") + 24;
    const pointsRight = source.center + length < width && (arc.isForward || source.center < length);
    const end = { x: source.center + (pointsRight ? length : -length) };
    return [{ arc, lineIndex: source.lineIndex, endpoints: [start, end] }];
  }
  const end = { label: target, x: target.center };
  if (source.lineIndex === target.lineIndex)
    return [{ arc, lineIndex: source.lineIndex, endpoints: [start, end] }];
  const isForward = target.lineIndex > source.lineIndex;
  return [
    {
      arc,
      lineIndex: source.lineIndex,
      endpoints: [start, createMarginEndpoint(isForward)],
      longText: `${arc.text} → ${target.shortName}`,
    },
    {
      arc,
      lineIndex: target.lineIndex,
      endpoints: [createMarginEndpoint(!isForward), end],
      longText: `${arc.text} of ${source.shortName}`,
    },
  ];
}

/** Distribute the endpoints on each label along its top, longest arcs innermost, so that no arcs cross. */
function distributeEndpoints(segments) {
  for (const { endpoints } of segments) {
    for (const [i, endpoint] of endpoints.entries()) {
      endpoint.displacement = endpoints[1 - i].x - endpoint.x || (i ? -1 : 1);
    }
  }
  const attachedEndpoints = segments.flatMap((segment) => segment.endpoints).filter(({ label }) => label);
  for (const [label, endpoints] of Map.groupBy(attachedEndpoints, (endpoint) => endpoint.label)) {
    endpoints.sort(
      (a, b) => Math.sign(a.displacement) - Math.sign(b.displacement) || b.displacement - a.displacement,
    );
    for (const [i, endpoint] of endpoints.entries()) {
      endpoint.x = label.left + (label.width * (i + 1)) / (endpoints.length + 1);
    }
  }
}

/** Center `label` over the first line of its mention. */
function positionLabel(label) {
  const { lineIndex, left, right } = computeLineBoxes(label.words)[0];
  const center = (left + right) / 2;
  const halfWidth = label.width / 2;
  Object.assign(label, {
    lineIndex,
    center,
    spanWidth: right - left,
    left: center - halfWidth,
    right: center + halfWidth,
  });
}

/** Choose the text of `segment`, and set its horizontal extent, which includes that text. */
function positionSegment(segment, width, measureText) {
  const [left, right] = segment.endpoints.map((endpoint) => endpoint.x).sort((a, b) => a - b);
  const fitsLongText = segment.longText && measureText(segment.longText, "arc") + 16 < right - left;
  const text = fitsLongText ? segment.longText : segment.arc.text;
  const halfTextWidth = measureText(text, "arc") / 2 + 3;
  const center = Math.min(Math.max((left + right) / 2, halfTextWidth), width - halfTextWidth);
  Object.assign(segment, {
    text,
    center,
    halfTextWidth,
    spanWidth: right - left,
    left: Math.min(left, center - halfTextWidth) - 1,
    right: Math.max(right, center + halfTextWidth) + 1,
  });
}

/** Stack the labels and segments of one line below `top`, and return the line's `{textTop, bottom}`. */
function stackLine(labels, segments, top) {
  const labelsHeight = assignLevels(labels) * LABEL_HEIGHT;
  const arcLevelCount = assignLevels(segments);
  const textTop = top + (arcLevelCount && arcLevelCount * ARC_LEVEL_HEIGHT + 8) + labelsHeight + 3;
  for (const label of labels) label.top = textTop - (label.level + 1) * LABEL_HEIGHT;
  for (const segment of segments) segment.y = textTop - labelsHeight - (segment.level + 1) * ARC_LEVEL_HEIGHT;
  return { textTop, bottom: textTop + TEXT_HEIGHT + 2 };
}

/**
 * Lay out `sentence` in `width` pixels, with `labels` ({mention, text, shortName}) and `arcs`
 * ({source, target, text, isForward}, between labels). The positions of `labels` are set in place.
 */
export function computeLayout(sentence, { labels, arcs, width, measureText }) {
  const words = splitWords(
    sentence,
    labels.map((label) => label.mention),
  );
  for (const label of labels) {
    label.fragments = label.mention.fragments
      .map((fragment) => findOverlappingWords(words, fragment))
      .filter((fragmentWords) => fragmentWords.length);
    label.words = label.fragments[0] ?? words.slice(-1);
    label.width = measureText(label.text, "label") + 10;
  }
  measureWords(words, labels, measureText);
  const lineCount = wrapWords(words, width, measureText(" ", "text") + 1);
  for (const label of labels) positionLabel(label);

  const segments = arcs.flatMap((arc) => splitArc(arc, width, measureText));
  distributeEndpoints(segments);
  for (const segment of segments) positionSegment(segment, width, measureText);

  const lines = [];
  for (let lineIndex = 0; lineIndex < lineCount; lineIndex++) {
    const isOnLine = (item) => item.lineIndex === lineIndex;
    lines.push(stackLine(labels.filter(isOnLine), segments.filter(isOnLine), lines.at(-1)?.bottom ?? 0));
  }
  return { words, lines, labels, segments, height: lines.at(-1).bottom };
}
