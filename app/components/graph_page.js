// Entry point of graph.html, which runs inside a `GraphFrame` and renders with vis-network.
// Labels are painted on a canvas and there are no tooltips, so users' text is never parsed as HTML.

import { mixColors } from "./color.js";

const FONT_FAMILY = "system-ui, sans-serif";
const MIN_READABLE_SCALE = 0.7;

const options = JSON.parse(document.getElementById("options").textContent);
const network = new window.vis.Network(document.getElementById("graph"), {}, options);
// A canvas has no elements to locate, so the browser tests query this object.
window.network = network;
let renderedKey = "";
let selectedNodeIds = [];

/** Zoom to the whole graph, or to the selected nodes if the whole graph would be unreadable. */
function fitViewport() {
  network.fit({ maxZoomLevel: 1.1 });
  if (network.getScale() < MIN_READABLE_SCALE && selectedNodeIds.length) {
    network.fit({ nodes: selectedNodeIds, maxZoomLevel: 0.9 });
  }
}

function renderGraph({ nodes, edges }, { foreground, background }) {
  document.body.style.background = background;
  network.setData({
    nodes: nodes.map((node) => ({
      ...node,
      font: { color: foreground, face: FONT_FAMILY, size: 14 },
      color: {
        background: mixColors(node.color, background, 0.2),
        border: mixColors(node.color, foreground, 0.72),
        highlight: { background: mixColors(node.color, background, 0.5), border: foreground },
      },
    })),
    edges: edges.map((edge) => ({
      ...edge,
      font: { color: foreground, background, strokeWidth: 0, size: 12, face: FONT_FAMILY },
      color: { color: edge.color ?? mixColors(foreground, background, 0.5), highlight: foreground },
    })),
  });
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  const { graph, theme } = data;
  const renderKey = JSON.stringify([graph, theme]);
  const hasChanged = renderKey !== renderedKey;
  if (hasChanged) renderGraph(graph, theme);
  renderedKey = renderKey;
  const highlightedIds = new Set(data.highlightedIds);
  selectedNodeIds = graph.nodes.map((node) => node.id).filter((id) => highlightedIds.has(id));
  const selectedEdgeIds = graph.edges.filter((edge) => highlightedIds.has(edge.from)).map((edge) => edge.id);
  network.setSelection({ nodes: selectedNodeIds, edges: selectedEdgeIds }, { highlightEdges: false });
  if (hasChanged || selectedNodeIds.length) fitViewport();
});
network.on("resize", fitViewport);
network.on("stabilizationIterationsDone", () => {
  network.stopSimulation();
  fitViewport();
});
network.on("click", ({ pointer }) => {
  parent.postMessage({ nodeId: network.getNodeAt(pointer.DOM), edgeId: network.getEdgeAt(pointer.DOM) }, "*");
});
parent.postMessage({ isReady: true }, "*");
