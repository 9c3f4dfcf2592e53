// Entry point of the editor component.

import { Editor } from "./editor.js";

export default function mountEditor({ data, parentElement }) {
  // Streamlit calls this function on every rerun, and only the first call creates an editor.
  if (!parentElement.abortController) {
    parentElement.abortController = new AbortController();
    const { signal } = parentElement.abortController;
    const startEditor = () => {
      const editor = new Editor(window.eventnestTransport, data.graphPageHtml, signal);
      parentElement.append(editor.element);
      editor.syncDocument();
    };
    if (window.eventnestTransport) startEditor();
    else addEventListener("eventnest-transport-ready", startEditor, { signal, once: true });
  }
  return () => parentElement.abortController.abort();
}
