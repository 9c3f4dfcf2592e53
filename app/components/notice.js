// A banner that reports failed and unsaved actions on pages without the editor, such as the sign-in page.

import { createHtml } from "#rendering/dom.js";

const NOTICE_STYLE = `position: fixed; z-index: 1000000; inset: auto 1rem 1rem; width: fit-content;
  max-height: 40vh; margin: auto; padding: 0.6rem 1rem; overflow: auto; border-radius: 0.5rem;
  background: #8c1d18; color: #fff; font: 0.9rem/1.5 "Source Sans", sans-serif;`;
const DISMISS_STYLE =
  "margin-top: 0.4rem; border: 1px solid; border-radius: 0.3rem; background: none; color: inherit;";

export class Notice {
  errors = new Set();
  unsavedCount = 0;

  addError(message) {
    this.errors.add(message);
    this.render();
  }

  setUnsavedCount(count) {
    if (count === this.unsavedCount) return;
    this.unsavedCount = count;
    this.render();
  }

  dismiss() {
    this.errors.clear();
    this.render();
  }

  render() {
    const { errors, unsavedCount } = this;
    const subject = unsavedCount === 1 ? "change is" : "changes are";
    const unsavedMessage = `${unsavedCount} ${subject} not saved. Sign in again in this tab to save.`;
    const lines = [...errors, ...(unsavedCount ? [unsavedMessage] : [])];
    this.element?.remove();
    if (!lines.length) return;
    this.element = createHtml(
      "div",
      { class: "transport-notice", role: "alert", style: NOTICE_STYLE },
      lines.map((line) => createHtml("div", {}, line)),
      errors.size > 0 &&
        createHtml("button", { style: DISMISS_STYLE, onclick: () => this.dismiss() }, "Dismiss"),
    );
    document.body.append(this.element);
  }
}
