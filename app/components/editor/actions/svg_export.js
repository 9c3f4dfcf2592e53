// Downloads the current sentence as an SVG file. Styles become attributes, which every SVG viewer supports.

import { createHtml, createSvg, setAttributes } from "#rendering/dom.js";
import { convertToHexColor } from "../../color.js";
import { selectAnnotation } from "./navigation.js";

const COPIED_PROPERTIES = [
  "stroke-width",
  "stroke-dasharray",
  "font-size",
  "font-weight",
  "text-anchor",
  "opacity",
];

const convertPaint = (paint) => (paint === "none" ? paint : convertToHexColor(paint));

function serializeSvg(svg) {
  const svgCopy = svg.cloneNode(true);
  const elementCopies = svgCopy.querySelectorAll("*");
  for (const [i, element] of svg.querySelectorAll("*").entries()) {
    for (const attribute of ["class", "style"]) elementCopies[i].removeAttribute(attribute);
    if (element.childElementCount || element.tagName === "title") continue;
    const style = getComputedStyle(element);
    setAttributes(elementCopies[i], {
      ...Object.fromEntries(
        COPIED_PROPERTIES.map((property) => [property, style.getPropertyValue(property)]),
      ),
      fill: convertPaint(style.fill),
      stroke: convertPaint(style.stroke),
    });
  }
  const background = convertToHexColor(getComputedStyle(svg.closest(".editor")).backgroundColor);
  svgCopy.prepend(createSvg("rect", { width: "100%", height: "100%", fill: background }));
  return new XMLSerializer().serializeToString(svgCopy);
}

export function downloadSentenceSvg(editor) {
  selectAnnotation(editor, null); // removes the highlight
  const { document, currentSentenceIndex } = editor.state;
  const content = serializeSvg(editor.textView.getSvg(currentSentenceIndex));
  const href = URL.createObjectURL(new Blob([content], { type: "image/svg+xml" }));
  createHtml("a", {
    href,
    download: `${document.fileStem}-sentence-${currentSentenceIndex + 1}.svg`,
  }).click();
  URL.revokeObjectURL(href);
}
