// The side panel: the events of the current sentence, and the details of the selected annotation.

import {
  getStatusClass,
  isNearMiss,
  isRejected,
  isSuggested,
  isUndecided,
  STATUS_SYMBOLS,
} from "#rendering/annotations.js";
import { createHtml } from "#rendering/dom.js";
import { joinTruthy, truncateText } from "#rendering/strings.js";
import { selectAnnotation } from "./actions/navigation.js";
import { listArgumentEditChoices } from "./choices.js";
import { renderCommandButton } from "./command_button.js";
import { COMMANDS } from "./commands.js";
import { getPointerRect } from "./dialog.js";
import { formatCount, formatType } from "./format.js";
import { findMissingRoles } from "./schema_rules.js";

const EVENT_COMMANDS = [
  "acceptEvent",
  "rejectEvent",
  "changeType",
  "addArgument",
  "toggleNegation",
  "toggleSpeculation",
  "toggleUnsure",
  "showOverflowMenu",
];
const ENTITY_COMMANDS = ["editReference", "setEquivalent", "editNote", "changeType", "removeEntity"];

const isDisputed = (event) => isSuggested(event) && Boolean(event.dissent);

const formatTypeColor = (state, { type }) => `--type-color: ${state.typeStyles[type].color}`;

const renderProperties = (values, { attributes = [] }) =>
  createHtml("div", { class: "muted" }, [...values, ...attributes].filter(Boolean).join(" · "));

/** Render the part of the details that events and entities share: note, guideline and command buttons. */
function renderDetailsFooter(editor, annotation, commandNames) {
  const guideline = editor.state.document.guidelines[annotation.type];
  return [
    annotation.note && createHtml("p", { class: "note" }, annotation.note),
    guideline && createHtml("p", { class: "guideline muted" }, guideline),
    createHtml(
      "div",
      { class: "commands" },
      commandNames.map((name) => renderCommandButton(editor, COMMANDS[name])),
    ),
  ];
}

function renderArgumentButton(editor, event, argument) {
  const { state } = editor;
  const name = state.getDisplayName(argument.target);
  const showEditMenu = (click) =>
    editor.showMenu(
      `${argument.role}: ${name}`,
      listArgumentEditChoices(state, event, argument),
      getPointerRect(click),
    );
  return createHtml(
    "button",
    { class: "argument", title: "Remove it, change its role, or split it off", onclick: showEditMenu },
    createHtml("span", { class: "muted" }, argument.role),
    ` ${truncateText(name, 48)}`,
  );
}

const formatDissent = (modelNames) =>
  `The ${modelNames.join(" and ")} model${modelNames.length > 1 ? "s" : ""} alone would not propose it.`;

function renderEventDetails(editor, event) {
  const { state } = editor;
  const [missingRole] = isRejected(event) ? [] : findMissingRoles(state.schema, event);
  const title = `${formatType(event.type)} “${state.getAnnotation(event.trigger).text}”`;
  return createHtml(
    "div",
    { class: "details" },
    renderProperties([title, event.id, event.source], event),
    createHtml(
      "div",
      { class: "commands" },
      event.arguments.map((argument) => renderArgumentButton(editor, event, argument)),
    ),
    missingRole &&
      createHtml(
        "p",
        { class: "missing-role" },
        `Needs a ${missingRole.name}: click one in the text, or press G.`,
      ),
    isDisputed(event) && createHtml("p", { class: "muted" }, formatDissent(event.dissent)),
    renderDetailsFooter(editor, event, EVENT_COMMANDS),
  );
}

/** Render the buttons that accept or reject an unselected `event` with one click. */
function renderQuickActions(editor, event) {
  const renderButton = (command, symbol) => {
    const runCommand = (click) => {
      click.stopPropagation();
      selectAnnotation(editor, event.id);
      command.run(editor);
    };
    return createHtml("button", { title: command.label, tabindex: -1, onclick: runCommand }, symbol);
  };
  return createHtml(
    "span",
    { class: "quick-actions" },
    isUndecided(event) && renderButton(COMMANDS.acceptEvent, "✓"),
    !isRejected(event) && !isNearMiss(event) && renderButton(COMMANDS.rejectEvent, "✕"),
  );
}

function renderEventRow(editor, event) {
  const { state } = editor;
  const isSelected = event.id === state.selectedId;
  const status = event.isUnsure ? "unsure" : event.status;
  const statusText = isDisputed(event) && !event.isUnsure ? "disputed" : status;
  const scoreText = isUndecided(event) && event.score !== null && `${Math.round(event.score * 100)}%`;
  const attributes = {
    class: joinTruthy(
      "event",
      getStatusClass(status),
      isSelected && "selected",
      event.isUnsaved && "unsaved",
    ),
    style: formatTypeColor(state, event),
    "data-event": event.id,
    "aria-current": isSelected && "true",
  };
  const summary = createHtml(
    "div",
    { class: "summary", onclick: () => selectAnnotation(editor, event.id) },
    createHtml(
      "span",
      { class: "badge", "aria-hidden": "true" },
      event.isUnsure ? "!" : STATUS_SYMBOLS[event.status],
    ),
    createHtml("span", { class: "description" }, event.description),
    createHtml("span", { class: "status muted" }, joinTruthy(statusText, scoreText)),
    !isSelected && renderQuickActions(editor, event),
  );
  return createHtml("li", attributes, summary, isSelected && renderEventDetails(editor, event));
}

function renderEntityCard(editor, entity) {
  const { state } = editor;
  const equivalentNames = entity.equivalentIds?.map((id) => state.getDisplayName(id));
  const equivalence = equivalentNames && `Same as ${equivalentNames.join(", ")}`;
  return createHtml(
    "div",
    { class: "entity-card details", style: formatTypeColor(state, entity) },
    createHtml("strong", {}, entity.text),
    renderProperties([formatType(entity.type), entity.id, entity.reference, equivalence], entity),
    renderDetailsFooter(editor, entity, ENTITY_COMMANDS),
  );
}

function getEmptyListMessage({ document, schema, currentSentence }) {
  if (document.isSuggesting) return "The model is reading…";
  const [entityType] = schema.givenEntityTypes;
  if (entityType && !currentSentence.mentions.some((mention) => mention.isGiven && mention.isActive)) {
    const typeName = formatType(entityType).toLowerCase();
    const instruction = `Click or select a ${typeName} in the text, and the model will suggest its events.`;
    return `Nothing is marked here. ${instruction}`;
  }
  return "No events. To add one, click its trigger word in the text.";
}

function renderNearMissToggle(editor) {
  const { currentSentence, showsNearMisses } = editor.state;
  const nearMissCount = currentSentence.events.filter(isNearMiss).length;
  if (!nearMissCount) return null;
  return createHtml(
    "button",
    { class: "near-miss-toggle muted", onclick: () => COMMANDS.toggleNearMisses.run(editor) },
    `${showsNearMisses ? "Hide" : "Show"} ${formatCount(nearMissCount, "near miss", "near misses")}`,
    createHtml("kbd", {}, "M"),
  );
}

export function renderPanel(editor) {
  const { state } = editor;
  if (!state.currentSentence) return [];
  const { isFinished } = state.currentSentence;
  const primaryCommand = isFinished ? COMMANDS.selectNextUnfinishedSentence : COMMANDS.finishSentence;
  const eventRows = state.getListedEvents().map((event) => renderEventRow(editor, event));
  return [
    createHtml(
      "header",
      {},
      createHtml(
        "h2",
        {},
        `Sentence ${state.currentSentenceIndex + 1}`,
        isFinished && createHtml("span", { class: "finished-label" }, " ✓ finished"),
      ),
      renderCommandButton(editor, COMMANDS.reopenSentence),
      renderCommandButton(editor, primaryCommand, { className: "primary" }),
    ),
    createHtml(
      "div",
      { class: "list" },
      state.selectedEntity && renderEntityCard(editor, state.selectedEntity),
      eventRows.length
        ? createHtml("ul", { "aria-label": "Events" }, eventRows)
        : createHtml("p", { class: "muted" }, getEmptyListMessage(state)),
      renderNearMissToggle(editor),
    ),
  ];
}
