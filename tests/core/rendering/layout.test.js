import assert from "node:assert/strict";
import { test } from "node:test";
import { computeLayout, MARGIN, splitWords } from "#rendering/layout.js";
import { buildSentence } from "../../support/sample_views.js";

const measureText = (text, fontName) => [...text].length * (fontName === "text" ? 10 : 6);
const getTexts = (words) => words.map((word) => word.text);

/** Lay out `text` with a label on each of `mentionTexts`. `arcPairs` are indexes into `mentionTexts`. */
function buildLayout(text, mentionTexts, { arcPairs = [], width = 1000 } = {}) {
  const sentence = buildSentence(
    0,
    text,
    mentionTexts.map((mentionText, i) => [`T${i}`, "Protein", mentionText]),
  );
  const labels = sentence.mentions.map((mention) => ({ mention, text: "Protein", shortName: mention.text }));
  const arcs = arcPairs.map(([source, target]) => ({
    source: labels[source],
    target: labels[target],
    text: "Theme",
    isForward: true,
  }));
  return computeLayout(sentence, { labels, arcs, width, measureText });
}

const getLines = ({ words }) => [...Map.groupBy(words, (word) => word.lineIndex).values()].map(getTexts);

test("word offsets count code points from the start of the document", () => {
  const words = splitWords({ start: 10, text: "𝛼  p53-x" }, []);
  assert.deepEqual(
    words.map(({ text, start, end, followsSpace }) => [text, start, end, followsSpace]),
    [
      ["𝛼", 10, 11, false],
      ["p53", 13, 16, true],
      ["-", 16, 17, false],
      ["x", 17, 18, false],
    ],
  );
});

test("words are split at mention boundaries and at each CJK character", () => {
  const sentence = buildSentence(0, "antiTNF蛋白", [["T1", "Protein", "TNF"]]);
  assert.deepEqual(getTexts(splitWords(sentence, sentence.mentions)), ["anti", "TNF", "蛋", "白"]);
});

test("lines wrap within the margins and keep punctuation with its word", () => {
  const width = 130;
  const layout = buildLayout("alpha beta, gamma delta", [], { width });
  assert.deepEqual(getLines(layout), [["alpha"], ["beta", ","], ["gamma"], ["delta"]]);
  assert.ok(layout.words.every((word) => MARGIN <= word.x && word.x + word.width <= width - MARGIN));
});

test("a short mention is not wrapped", () => {
  const layout = buildLayout("the NF kappa B", ["NF kappa B"], { width: 150 });
  assert.deepEqual(getLines(layout), [["the"], ["NF", "kappa", "B"]]);
});

test("mentions that are narrower than their labels are padded, so the labels do not overlap", () => {
  const [first, second] = buildLayout("a b", ["a", "b"]).labels;
  assert.ok(first.right <= second.left);
  assert.equal(first.top, second.top);
});

test("the label of a mention is above the label of a mention nested in it", () => {
  const [outer, inner] = buildLayout("IL2 receptor", ["IL2 receptor", "receptor"]).labels;
  assert.ok(outer.top < inner.top);
});

test("a longer arc is above a shorter one and does not cross it at their common label", () => {
  const { segments, labels } = buildLayout("binds JAK1 SOCS1", ["binds", "JAK1", "SOCS1"], {
    arcPairs: [
      [0, 2],
      [0, 1],
    ],
  });
  const [longer, shorter] = segments;
  assert.ok(0 <= longer.y && longer.y < shorter.y && shorter.y < labels[0].top);
  assert.ok(longer.endpoints[0].x < shorter.endpoints[0].x);
});

test("an arc between lines has one segment on each, and names its other end where that fits", () => {
  const { segments } = buildLayout("binds one two three four five six JAK1", ["binds", "JAK1"], {
    arcPairs: [[0, 1]],
    width: 300,
  });
  assert.deepEqual(
    segments.map(({ lineIndex, text }) => [lineIndex, text]),
    [
      [0, "Theme → JAK1"],
      [1, "Theme of binds"],
    ],
  );
  assert.deepEqual([segments[0].endpoints[1].x, segments[1].endpoints[0].x], [298, 2]);
});

test("an arc to another sentence points left if it would leave the right edge", () => {
  const getDirection = (width) => {
    const [start, end] = buildLayout("one two binds", ["binds"], { arcPairs: [[0, null]], width }).segments[0]
      .endpoints;
    return Math.sign(end.x - start.x);
  };
  assert.deepEqual([1000, 172].map(getDirection), [1, -1]);
});
