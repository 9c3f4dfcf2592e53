// The iframe that contains graph.html. It loads once, and receives each graph through `postMessage`.

import { createHtml } from "#rendering/dom.js";
import { convertToHexColor } from "./color.js";

// The graph is updated after the parent page has been painted, which keeps key presses responsive.
const UPDATE_DELAY_MS = 60;

export class GraphFrame {
  #message = null;
  #updateTimer = null;

  /** `onClick` receives `{nodeId, edgeId}`. Aborting `signal` removes the window's message listener. */
  constructor(pageHtml, signal, onClick) {
    this.element = createHtml("iframe", {
      class: "graph",
      title: "Graph",
      sandbox: "allow-scripts",
      srcdoc: pageHtml,
      tabindex: -1,
    });
    const handleMessage = ({ source, data }) => {
      if (source !== this.element.contentWindow) return;
      if (data.isReady) this.#postMessage();
      else onClick(data);
    };
    addEventListener("message", handleMessage, { signal });
    // Streamlit has no event for a theme change, but theme.css gives the inherited color a transition.
    this.element.addEventListener("transitionend", () => this.#postMessage());
  }

  showGraph(graph, highlightedIds = []) {
    this.#message = { graph, highlightedIds: [...highlightedIds] };
    clearTimeout(this.#updateTimer);
    this.#updateTimer = setTimeout(() => this.#postMessage(), UPDATE_DELAY_MS);
  }

  #postMessage() {
    if (!this.#message || !this.element.isConnected) return;
    const style = getComputedStyle(this.element);
    const theme = {
      foreground: convertToHexColor(style.color),
      background: convertToHexColor(style.backgroundColor),
    };
    this.element.contentWindow.postMessage({ ...this.#message, theme }, "*");
  }
}
