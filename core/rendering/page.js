// Entry point of page.html: renders each sentence with a list of its events, and again after a resize.

import { collectSubtreeIds, indexAnnotations } from "./annotations.js";
import { highlightEvent, renderSentence } from "./arcs.js";
import { createHtml } from "./dom.js";

const { sentences, labelSettings } = JSON.parse(document.getElementById("data").textContent);
const annotationIndex = indexAnnotations(sentences);

function renderSection(sentence, width) {
  const { svg } = renderSentence(sentence, { ...labelSettings, annotationIndex, width });
  const items = sentence.events.map((event) => {
    const setHighlight = () => highlightEvent(svg, collectSubtreeIds(event.id, annotationIndex));
    const clearHighlight = () => highlightEvent(svg, null);
    const listeners = { onmouseenter: setHighlight, onfocus: setHighlight, onmouseleave: clearHighlight };
    return createHtml("li", { tabindex: 0, ...listeners }, event.description);
  });
  return createHtml("section", {}, svg, createHtml("ul", {}, items));
}

const main = document.querySelector("main");
let renderedWidth = 0;
new ResizeObserver(() => {
  if (main.clientWidth === renderedWidth) return;
  renderedWidth = main.clientWidth;
  main.replaceChildren(...sentences.map((sentence) => renderSection(sentence, renderedWidth)));
}).observe(main);
