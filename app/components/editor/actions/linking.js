// Actions that add arguments with the mouse. `anchorRect` is the screen position at which a menu opens.

import { hasArgument } from "#rendering/annotations.js";
import {
  listLinkChoices,
  listMentionChoices,
  listSpanArgumentChoices,
  listTriggerChoices,
  sortMissingRolesFirst,
} from "../choices.js";
import { cycleSelection } from "./navigation.js";
import { getSpanText } from "./text_selection.js";

/** Apply a choice if it is unambiguous and replaces no argument. Otherwise show `choices` in a menu. */
function applyOrShowChoices(editor, choices, anchorRect) {
  const requiredChoices = choices.filter((choice) => choice.fillsMissingRole);
  const candidates = requiredChoices.length ? requiredChoices : choices;
  if (!candidates.length) {
    editor.showError("The schema allows no such link.");
  } else if (candidates.length === 1 && !candidates[0].parameters.replaces) {
    editor.sendOperation(candidates[0].operation, candidates[0].parameters);
  } else {
    editor.showMenu("Link as", sortMissingRolesFirst(choices), anchorRect);
  }
}

export function linkMention(editor, triggerId, mentionId, anchorRect) {
  const choices = listLinkChoices(editor.state, triggerId, mentionId);
  // A drag that ends on its own trigger is a cancellation, and not an error.
  if (triggerId !== mentionId || choices.length) applyOrShowChoices(editor, choices, anchorRect);
}

export function linkSpan(editor, triggerId, sentenceIndex, span, anchorRect) {
  const { state } = editor;
  const text = getSpanText(state.sentences[sentenceIndex], span);
  const choices = listTriggerChoices(state, triggerId, (event) =>
    listSpanArgumentChoices(state, event, span, text),
  );
  editor.showMenu("Link as", choices, anchorRect);
}

/** Fill a missing role of the selected event with the mention if possible, else select what it belongs to. */
export function handleMentionClick(editor, mentionId, anchorRect) {
  const { state } = editor;
  const choices = state.editableEvent ? listMentionChoices(state, state.editableEvent, mentionId) : [];
  const requiredChoices = choices.filter((choice) => choice.fillsMissingRole);
  if (requiredChoices.length) {
    applyOrShowChoices(editor, requiredChoices, anchorRect);
    return;
  }
  const events = state.getRenderedEvents(state.getSentenceIndex(mentionId));
  let relatedEvents = events.filter((event) => event.trigger === mentionId);
  if (!relatedEvents.length && !state.getAnnotation(mentionId).isGiven) {
    relatedEvents = events.filter((event) => hasArgument(event, mentionId));
  }
  cycleSelection(editor, relatedEvents.length ? relatedEvents.map((event) => event.id) : [mentionId]);
}
