// The dialog that lists the actions on the open document.

import { createHtml } from "#rendering/dom.js";

function renderHistoryRow({ timestamp, curator, label }) {
  const localTime = new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return createHtml(
    "tr",
    {},
    createHtml("td", { class: "muted" }, localTime),
    createHtml("td", { class: "muted" }, curator),
    createHtml("td", {}, label),
  );
}

export function showHistory(editor) {
  editor.sendQuery("get_history", {}, ({ history }) => {
    const content = history.length
      ? createHtml("table", {}, history.map(renderHistoryRow))
      : createHtml("p", {}, "Nothing has been changed yet.");
    editor.dialog.showForm("History", createHtml("div", { class: "scrollable" }, content), [["Close"]]);
  });
}
