// Element constructors. A string child always becomes a text node, so users' text is never parsed as HTML.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** A name in `attributes` that starts with "on" adds a listener. The values false and null are skipped. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
}

function populateElement(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Create an HTML element. `children` may be nested arrays; falsy children other than 0 are skipped. */
export const createHtml = (tag, attributes = {}, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

/** Like `createHtml`, for an SVG element. */
export const createSvg = (tag, attributes = {}, ...children) =>
  populateElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
