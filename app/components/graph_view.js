// Entry point of the graph component outside the editor. It reports a click on an edge to the server.

import { GraphFrame } from "./graph_frame.js";

export default function mountGraph({ data, parentElement, setStateValue }) {
  // Streamlit calls this function on every rerun, so the frame is stored on the element.
  parentElement.graphView ??= { abortController: new AbortController() };
  const view = parentElement.graphView;
  view.setStateValue = setStateValue;
  if (!view.frame) {
    view.frame = new GraphFrame(data.pageHtml, view.abortController.signal, ({ nodeId, edgeId }) => {
      if (nodeId === undefined && edgeId !== undefined) view.setStateValue("edge", edgeId);
    });
    view.frame.element.style.height = `${data.height}px`;
    parentElement.append(view.frame.element);
  }
  view.frame.showGraph(data.graph);
  return () => view.abortController.abort();
}
