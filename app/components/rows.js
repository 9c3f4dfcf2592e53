// Entry point of the list component. It reports a click on a row to the server.

import { createHtml } from "#rendering/dom.js";

export default function mountRows({ data, parentElement, setTriggerValue }) {
  const renderRow = ({ documentId, eventId, title, body, note, progress }) =>
    createHtml(
      "button",
      { class: "row", onclick: () => setTriggerValue("selection", { documentId, eventId }) },
      createHtml("span", { class: "title" }, title),
      createHtml(
        "span",
        { class: "note muted" },
        note,
        progress !== null && createHtml("progress", { value: progress, max: 1, "aria-label": "Finished" }),
      ),
      body && createHtml("span", { class: "body muted" }, body),
    );
  parentElement.querySelector(".rows").replaceChildren(...data.map(renderRow));
}
