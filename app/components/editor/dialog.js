// The editor's single modal dialog, which shows a menu, a form or a text prompt. Escape closes it.

import { createHtml } from "#rendering/dom.js";

const MAX_MENU_ROWS = 60;

/** Return the `items` whose label and hint contain all `terms`, with prefix matches first. */
function filterMenuItems(items, terms) {
  const isPrefixMatch = (item) => item.label.toLowerCase().startsWith(terms[0] ?? "");
  return items
    .filter((item) => terms.every((term) => `${item.label} ${item.hint ?? ""}`.toLowerCase().includes(term)))
    .sort((a, b) => isPrefixMatch(b) - isPrefixMatch(a))
    .slice(0, MAX_MENU_ROWS);
}

export class Dialog {
  #onClose;

  constructor(onClose) {
    this.#onClose = onClose;
    this.element = createHtml("dialog", {
      // A click on the backdrop targets the dialog itself.
      onclick: (event) => event.target === this.element && this.close(),
      oncancel: (event) => {
        event.preventDefault();
        this.close();
      },
      // Streamlit would interpret a typed R as its rerun shortcut.
      onkeydown: (event) => event.stopPropagation(),
    });
  }

  get isOpen() {
    return this.element.open;
  }

  close() {
    this.element.close();
    this.#onClose();
  }

  /** Open next to `anchorRect`, a rectangle in viewport coordinates, or without it in the center. */
  #showContent(title, content, anchorRect) {
    const { element } = this;
    element.replaceChildren(
      createHtml("div", { class: "dialog-body" }, createHtml("h2", {}, title), content),
    );
    element.setAttribute("aria-label", title);
    element.className = anchorRect ? "anchored" : "";
    element.style.cssText = "";
    if (!element.open) element.showModal();
    element.querySelector("input, .primary, button")?.focus({ preventScroll: true });
    if (!anchorRect) return;
    const { width, height } = element.getBoundingClientRect();
    const fitsBelow = anchorRect.bottom + 6 + height < innerHeight;
    const left = fitsBelow ? anchorRect.left : anchorRect.right + 12;
    element.style.left = `${Math.max(8, Math.min(left, innerWidth - width - 8))}px`;
    element.style.top = `${fitsBelow ? anchorRect.bottom + 6 : Math.max(8, innerHeight - height - 8)}px`;
  }

  /** Call `onSelect` with the item that the user selects with a click, a digit or Enter. */
  showMenu(title, items, onSelect, { anchorRect, typeStyles }) {
    let visibleItems = [];
    let activeIndex = 0;
    const selectItem = (item) => {
      if (!item) return;
      this.close();
      onSelect(item);
    };
    const renderOption = (item, index, isFiltered) => {
      const attributes = {
        role: "option",
        "aria-selected": String(index === activeIndex),
        onclick: () => selectItem(item),
      };
      const option = createHtml(
        "div",
        attributes,
        createHtml("kbd", { class: (index >= 10 || isFiltered) && "invisible" }, (index + 1) % 10),
        item.type &&
          createHtml("span", { class: "swatch", style: `--type-color: ${typeStyles[item.type].color}` }),
        createHtml("span", { class: "label" }, item.label),
        item.hint && createHtml("span", { class: "hint muted" }, item.hint),
      );
      // The curator effort benchmark finds an option by the parameters of its `item`.
      return Object.assign(option, { item });
    };
    const renderList = () => {
      const terms = filterInput.value.toLowerCase().split(/\s+/).filter(Boolean);
      visibleItems = filterMenuItems(items, terms);
      list.replaceChildren(...visibleItems.map((item, index) => renderOption(item, index, terms.length > 0)));
      if (!visibleItems.length)
        list.append(createHtml("p", { class: "muted" }, "Nothing that the schema allows."));
      list.children[activeIndex]?.scrollIntoView({ block: "nearest" });
    };
    const handleKeyDown = (event) => {
      if (event.isComposing) return;
      const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (direction) {
        activeIndex = (activeIndex + direction + visibleItems.length) % visibleItems.length || 0;
        renderList();
      } else if (event.key === "Enter") {
        selectItem(visibleItems[activeIndex]);
      } else if (/^\d$/.test(event.key) && !filterInput.value) {
        selectItem(visibleItems[(Number(event.key) + 9) % 10]);
      } else {
        return;
      }
      event.preventDefault();
    };
    const list = createHtml("div", { class: "options", role: "listbox" });
    const filterInput = createHtml("input", {
      placeholder: "Type to narrow, or press a number",
      "aria-label": "Filter",
      onkeydown: handleKeyDown,
      oninput: () => {
        activeIndex = 0;
        renderList();
      },
    });
    renderList();
    this.#showContent(title, [filterInput, list], anchorRect);
  }

  /** `buttons` are `[label, callback]` pairs; Enter submits the first. A callback gets `getValue()`. */
  showForm(title, content, buttons, getValue = () => undefined) {
    const buildHandler = (callback) => (event) => {
      event.preventDefault();
      const value = getValue();
      this.close();
      callback?.(value);
    };
    const renderButton = ([label, callback]) =>
      createHtml("button", { type: "button", onclick: buildHandler(callback) }, label);
    const [[primaryLabel, primaryCallback], ...otherButtons] = buttons;
    const buttonRow = createHtml(
      "div",
      { class: "buttons" },
      createHtml("button", { class: "primary" }, primaryLabel),
      otherButtons.map(renderButton),
      primaryCallback && renderButton(["Cancel"]),
    );
    this.#showContent(
      title,
      createHtml("form", { onsubmit: buildHandler(primaryCallback) }, content, buttonRow),
    );
  }

  /** Show a form with one text input. `renderSuggestions(input)` returns the elements to show below it. */
  showPrompt(title, buttons, { inputAttributes, renderSuggestions }) {
    const input = createHtml("input", { "aria-label": title, ...inputAttributes });
    this.showForm(title, [input, renderSuggestions?.(input)], buttons, () => input.value);
    input.select();
  }
}

/** Return an `anchorRect` at the position of a mouse event. */
export const getPointerRect = ({ clientX, clientY }) => new DOMRect(clientX, clientY, 0, 10);
