// Renders a sentence as SVG: its words, a label on each mention, and an arc for each argument.
// Events that share a trigger share its label, and an arc that they have in common is rendered once.

import { getAnchorEntry, getStatusClass, isUndecided, STATUS_SYMBOLS } from "./annotations.js";
import { createSvg } from "./dom.js";
import { computeLayout, computeLineBoxes, LABEL_HEIGHT, TEXT_HEIGHT } from "./layout.js";
import { joinTruthy, truncateText } from "./strings.js";
import { FONT_FAMILY, measureText } from "./text_metrics.js";

/** Build the label of `mention`. `flagQualifiers` lists `[flag, word]` pairs, such as "not" for negation. */
export function buildLabel(mention, events, typeStyles, flagQualifiers) {
  const triggeredEvents = events.filter((event) => event.trigger === mention.id);
  const status = (triggeredEvents.find(isUndecided) ?? triggeredEvents[0])?.status;
  const qualifiers = flagQualifiers
    .filter(([flag]) => triggeredEvents.some((event) => event.flags.includes(flag)))
    .map(([, word]) => word);
  const { label: typeLabel, color } = typeStyles[mention.type];
  const text = joinTruthy(
    STATUS_SYMBOLS[status],
    ...qualifiers,
    typeLabel,
    triggeredEvents.length > 1 && `×${triggeredEvents.length}`,
    mention.equivalentIds && "≡",
  );
  return { mention, status, events: triggeredEvents, text, color, shortName: truncateText(mention.text, 14) };
}

/** Build the arcs of `events` and of the relations of `sentence`. `labels` maps mention IDs to labels. */
export function buildArcs(sentence, events, labels, annotationIndex) {
  const arcs = new Map();

  function addArc(event, sourceId, role, targetId) {
    const source = labels.get(sourceId);
    const anchorEntry = getAnchorEntry(targetId, annotationIndex);
    if (!source || !anchorEntry) return;
    const { annotation: anchor, sentenceIndex } = anchorEntry;
    const target = labels.get(anchor.id);
    // The arguments with one role in one other sentence share an arc, whose text lists them.
    const key = `${sourceId} ${role} ${target ? anchor.id : sentenceIndex}`;
    const isForward = anchor.fragments[0][0] > sentence.start;
    if (!arcs.has(key)) arcs.set(key, { source, target, isForward, events: [], targetNames: new Set() });
    const arc = arcs.get(key);
    if (event) arc.events.push(event);
    arc.targetNames.add(anchor.text);
    const names = truncateText([...arc.targetNames].join(", "), 28);
    arc.text = target ? role : `${role}: ${names} (sentence ${sentenceIndex + 1})`;
  }

  for (const event of events) {
    for (const { role, target } of event.arguments) addArc(event, event.trigger, role, target);
  }
  for (const { type, argumentIds } of sentence.relations) {
    const sourceId = getAnchorEntry(argumentIds[0], annotationIndex)?.annotation.id;
    for (const targetId of argumentIds.slice(1)) addArc(null, sourceId, type, targetId);
  }
  return [...arcs.values()];
}

function renderSegment({ arc, endpoints: [start, end], y, center, halfTextWidth, text }) {
  const radius = Math.sign(end.x - start.x) * Math.min(6, Math.abs(end.x - start.x) / 2);
  const startPath = start.label
    ? `M${start.x},${start.label.top} V${y + 6} Q${start.x},${y} ${start.x + radius},${y}`
    : `M${start.x},${y}`;
  const endPath = end.label
    ? `H${end.x - radius} Q${end.x},${y} ${end.x},${y + 6} V${end.label.top - 4}`
    : `H${end.x}`;
  const attributes = {
    class: joinTruthy("arc", arc.events.length && arc.events.every(isUndecided) && "undecided"),
    style: `--type-color: ${arc.source.color}`,
    "data-ids": arc.events.map((event) => event.id).join(" "),
  };
  const path = createSvg("path", { class: "line", d: `${startPath} ${endPath}` });
  const arrowhead =
    end.label && createSvg("path", { class: "arrowhead", d: `M${end.x},${end.label.top} l-3,-6 h6 z` });
  const background = createSvg("rect", {
    x: center - halfTextWidth,
    y: y - 6,
    width: 2 * halfTextWidth,
    height: 12,
  });
  return {
    pathGroup: createSvg("g", attributes, path, arrowhead),
    textGroup: createSvg("g", attributes, background, createSvg("text", { x: center, y: y + 4 }, text)),
  };
}

/** Return a rectangle behind `words` for each of the `lines` that they are on. */
export function renderWordBoxes(words, lines, attributes = {}) {
  return computeLineBoxes(words).map(({ lineIndex, left, right }) => {
    const box = {
      x: left - 1.5,
      y: lines[lineIndex].textTop + 1,
      width: right - left + 3,
      height: TEXT_HEIGHT - 2,
    };
    return createSvg("rect", { ...box, rx: 4, ...attributes });
  });
}

function renderMention(label, lines) {
  const { mention, events } = label;
  const attributes = {
    class: joinTruthy("mention", events.length ? "trigger" : "entity", getStatusClass(label.status)),
    style: `--type-color: ${label.color}`,
    "data-ids": mention.id,
  };
  const tooltipLines = [
    `${mention.type}: ${mention.text}`,
    mention.reference,
    mention.note,
    ...events.map((event) => event.description),
  ];
  const spanClass = joinTruthy("span", label.fragments.length > 1 && "discontinuous");
  const spans = label.fragments.map((words) => renderWordBoxes(words, lines, { class: spanClass }));
  const box = { x: label.left, y: label.top, width: label.width, height: LABEL_HEIGHT - 2 };
  return {
    spanGroup: createSvg("g", attributes, spans),
    labelGroup: createSvg(
      "g",
      { ...attributes, "data-mention": mention.id },
      createSvg("title", {}, tooltipLines.filter(Boolean).join("\n")),
      createSvg("rect", { class: "mention-label", ...box, rx: events.length ? 3 : 8 }),
      createSvg("text", { x: label.center, y: label.top + 11.5 }, label.text),
    ),
  };
}

/** Render `sentence` with `events` and `mentions`, by default all of its own. Return `{svg, layout}`. */
export function renderSentence(
  sentence,
  {
    annotationIndex,
    typeStyles,
    flagQualifiers,
    width,
    events = sentence.events,
    mentions = sentence.mentions,
  },
) {
  const labels = mentions.map((mention) => buildLabel(mention, events, typeStyles, flagQualifiers));
  const arcs = buildArcs(
    sentence,
    events,
    new Map(labels.map((label) => [label.mention.id, label])),
    annotationIndex,
  );
  const layout = computeLayout(sentence, { labels, arcs, width, measureText });
  const { words, lines, segments, height } = layout;
  // Widest first, so that a nested mention is painted over the one that contains it.
  const mentionGroups = labels
    .toSorted((a, b) => b.spanWidth - a.spanWidth)
    .map((label) => renderMention(label, lines));
  const arcGroups = segments.map(renderSegment);
  const wordElements = words.map(({ x, lineIndex, text }, i) =>
    createSvg("text", { class: "word", x, y: lines[lineIndex].textTop + 17.5, "data-word": i }, text),
  );
  const svg = createSvg(
    "svg",
    {
      class: "sentence",
      width,
      height,
      role: "img",
      "aria-label": sentence.text,
      "font-family": FONT_FAMILY,
    },
    mentionGroups.map(({ spanGroup }) => spanGroup),
    wordElements,
    arcGroups.map(({ pathGroup }) => pathGroup),
    arcGroups.map(({ textGroup }) => textGroup),
    mentionGroups.map(({ labelGroup }) => labelGroup),
  );
  return { svg, layout };
}

/** Highlight the arcs and mentions whose IDs are in the Set `ids`, and dim other arcs. Null clears this. */
export function highlightEvent(svg, ids) {
  let hasHighlight = false;
  for (const group of svg.querySelectorAll("[data-ids]")) {
    const isHighlighted = group.dataset.ids.split(" ").some((id) => ids?.has(id));
    group.classList.toggle("highlighted", isHighlighted);
    hasHighlight ||= isHighlighted;
  }
  svg.classList.toggle("has-highlight", hasHighlight);
}
