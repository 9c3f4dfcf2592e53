// Builds the menu items that the schema allows. A choice is `{label, hint, operation, parameters}`, with
// `type` if the menu shows a type's color, and `fillsMissingRole` if it adds an argument.

import { collectSubtreeIds, isEvent } from "#rendering/annotations.js";
import { joinTruthy, truncateText } from "#rendering/strings.js";
import { formatArgument, formatType } from "./format.js";
import {
  acceptsType,
  findAvailableRoles,
  findDroppedArguments,
  findMissingRoles,
  findRole,
  getRoleArguments,
  getRoles,
  hasCapacity,
  isRoleMissing,
} from "./schema_rules.js";

/** List the ways to add an argument to `event` in `role`, as `[hint, extra parameters]` pairs. */
function listRoleVariants(state, event, role) {
  const existingArguments = getRoleArguments(event, role.name);
  const parentArguments = getRoleArguments(event, role.parentRole);
  if (role.parentRole && role.maxCount !== 1) {
    return parentArguments.map((parent) => {
      const existing = existingArguments.find(({ groupNumber }) => groupNumber === parent.groupNumber);
      const parameters = existing
        ? { replaces: formatArgument(existing) }
        : { beside: formatArgument(parent) };
      return [`on ${state.getDisplayName(parent.target)}`, parameters];
    });
  }
  if (role.parentRole && !parentArguments.length) return [];
  const variants = [];
  const canAdd = hasCapacity(event, role);
  if (canAdd) variants.push(["", {}]);
  if (canAdd && !role.parentRole && !findMissingRoles(state.schema, event).length) {
    variants.push(["in a new event", { copy: true }]);
  }
  for (const existing of existingArguments) {
    const hint = `instead of ${truncateText(state.getDisplayName(existing.target), 18)}`;
    const copyHint = canAdd || existingArguments.length > 1 ? `in a new event, ${hint}` : "in a new event";
    const replaces = formatArgument(existing);
    variants.push([hint, { replaces }], [copyHint, { replaces, copy: true }]);
  }
  return variants;
}

/** List the ways to make `target`, an ID or `[type, span]`, an argument of `event`. */
export function listArgumentChoices(state, event, target, targetType, targetName) {
  const createsCycle =
    typeof target === "string" && collectSubtreeIds(target, state.annotationIndex).has(event.id);
  if (createsCycle) return [];
  return getRoles(state.schema, event.type)
    .filter((role) => acceptsType(role, targetType))
    .filter((role) => !getRoleArguments(event, role.name).some((argument) => argument.target === target))
    .flatMap((role) =>
      listRoleVariants(state, event, role).map(([hint, parameters]) => ({
        label: `${role.name}: ${targetName}`,
        hint,
        fillsMissingRole: isRoleMissing(event, role),
        operation: "set_argument",
        parameters: { id: event.id, role: role.name, target, ...parameters },
      })),
    );
}

/** List the ways to make the unannotated `span`, which reads `text`, an argument of `event`. */
export const listSpanArgumentChoices = (state, event, span, text) =>
  state.schema.predictedEntityTypes.flatMap((type) =>
    listArgumentChoices(state, event, [type, span], type, text),
  );

/** Return the annotations that a mention represents: its active events if it is a trigger, else itself. */
export function resolveMention(state, mentionId) {
  const mention = state.getAnnotation(mentionId);
  const events = state
    .getActiveEvents(state.getSentenceIndex(mentionId))
    .filter((event) => event.trigger === mentionId);
  return Object.hasOwn(state.schema.rolesByEventType, mention.type) || events.length ? events : [mention];
}

/** List the ways to make a mention, or an event that it triggers, an argument of `event`. */
export const listMentionChoices = (state, event, mentionId) =>
  resolveMention(state, mentionId).flatMap(({ id, type }) =>
    listArgumentChoices(state, event, id, type, state.getDisplayName(id)),
  );

/**
 * Return `listChoices(event)` for every event on `triggerId`. If the selected event is one of them and has
 * choices, return only those.
 */
export function listTriggerChoices(state, triggerId, listChoices) {
  const events = resolveMention(state, triggerId).filter(isEvent);
  const selectedEventChoices = events.filter((event) => event.id === state.selectedId).flatMap(listChoices);
  if (selectedEventChoices.length) return selectedEventChoices;
  if (events.length === 1) return listChoices(events[0]);
  return events.flatMap((event) =>
    listChoices(event).map((choice) => ({
      ...choice,
      hint: joinTruthy(choice.hint, `for ${event.description}`),
    })),
  );
}

/** List the choices for a drag from the trigger `triggerId` to the mention `mentionId`. */
export const listLinkChoices = (state, triggerId, mentionId) =>
  listTriggerChoices(state, triggerId, (event) => listMentionChoices(state, event, mentionId));

export const sortMissingRolesFirst = (choices) =>
  choices.toSorted((a, b) => b.fillsMissingRole - a.fillsMissingRole);

/** List every argument that `event` can take, nearest sentences first. */
export function listAllArgumentChoices(state, event) {
  const eventSentenceIndex = state.getSentenceIndex(event.id);
  const getDistance = (sentenceIndex) => Math.abs(sentenceIndex - eventSentenceIndex);
  return [...state.sentences.keys()]
    .sort((a, b) => getDistance(a) - getDistance(b))
    .flatMap((sentenceIndex) => {
      const choices = state.sentences[sentenceIndex].mentions
        .filter((mention) => mention.isActive)
        .flatMap((mention) => listMentionChoices(state, event, mention.id));
      const sentenceHint = sentenceIndex !== eventSentenceIndex && `(sentence ${sentenceIndex + 1})`;
      return sortMissingRolesFirst(choices).map((choice) => ({
        ...choice,
        hint: joinTruthy(choice.hint, sentenceHint),
      }));
    });
}

/** List the ways to remove `argument` from `event`, change its role, or split it off. */
export function listArgumentEditChoices(state, event, argument) {
  const { id } = event;
  const { target, baseRole } = argument;
  const name = state.getDisplayName(target);
  const parameters = { id, argument: formatArgument(argument) };
  const roleChoices = findAvailableRoles(state.schema, event, state.getAnnotation(target)?.type)
    .filter((role) => role.name !== baseRole)
    .map((role) => ({
      label: `Make ${name} the ${role.name}`,
      operation: "set_argument",
      parameters: { id, role: role.name, target, replaces: parameters.argument },
    }));
  const choices = [
    { label: `Remove ${argument.role}: ${name}`, operation: "remove_argument", parameters },
    ...roleChoices,
  ];
  if (getRoleArguments(event, baseRole).length > 1) {
    choices.push({
      label: `Split off ${name}`,
      hint: "into an event of its own",
      operation: "split",
      parameters,
    });
  }
  return choices;
}

/** List the types that an event or a given entity can change to without invalidating its dependents. */
export function listTypeChoices(state, annotation) {
  const { schema } = state;
  const { id } = annotation;
  const filledRoles = state
    .getDependents(id)
    .flatMap((event) =>
      event.arguments
        .filter(({ target }) => target === id)
        .flatMap(({ baseRole }) => findRole(schema, event.type, baseRole) ?? []),
    );
  const getTargetType = (targetId) => state.getAnnotation(targetId)?.type;
  return (isEvent(annotation) ? Object.keys(schema.rolesByEventType) : schema.givenEntityTypes)
    .filter((type) => type !== annotation.type && filledRoles.every((role) => acceptsType(role, type)))
    .flatMap((type) => {
      const droppedArguments = isEvent(annotation)
        ? findDroppedArguments(schema, annotation, type, getTargetType)
        : [];
      if (!droppedArguments) return [];
      const hint = droppedArguments.length
        ? `drops its ${droppedArguments.map(({ role }) => role).join(" and ")}`
        : state.document.guidelines[type];
      return [{ label: formatType(type), hint, type, operation: "set_type", parameters: { id, type } }];
    });
}

/** List what `span`, which reads `text`, can become: an entity, a trigger, an argument or a new position. */
export function listSpanChoices(state, span, text) {
  const { schema, selectedEvent: event, selectedEntity: entity } = state;
  const buildAddChoice = (operation, type) => ({
    label: formatType(type),
    hint: state.document.guidelines[type],
    type,
    operation,
    parameters: { type, span },
  });
  const buildMoveChoice = (id, label, hint) => ({
    label,
    hint,
    operation: "set_span",
    parameters: { id, span },
  });
  const choices = [
    ...schema.givenEntityTypes.map((type) => buildAddChoice("add_entity", type)),
    ...Object.keys(schema.rolesByEventType).map((type) => buildAddChoice("add_event", type)),
  ];
  if (event) {
    for (const choice of listSpanArgumentChoices(state, event, span, text)) {
      choices.push({ ...choice, hint: choice.hint || `of ${event.description}` });
    }
    choices.push(buildMoveChoice(event.id, "Move the trigger here", event.description));
  } else if (entity) {
    choices.push(buildMoveChoice(entity.id, `Move ${entity.text} here`));
  }
  return choices;
}

/** List the entities that `entity` can be made equivalent to, nearest sentences first. */
export function listEquivalenceChoices(state, entity) {
  const { id, type, equivalentIds } = entity;
  const getDistance = ({ sentenceIndex }) => Math.abs(sentenceIndex - state.getSentenceIndex(id));
  const buildChoice = (label, hint, other) => ({
    label,
    hint,
    operation: "set_equiv",
    parameters: { id, other },
  });
  const choices = [...state.annotationIndex.values()]
    .filter(({ annotation }) => annotation.isGiven && annotation.isActive && annotation.type === type)
    .filter(({ annotation }) => annotation.id !== id && !equivalentIds?.includes(annotation.id))
    .sort((a, b) => getDistance(a) - getDistance(b))
    .map(({ annotation, sentenceIndex }) =>
      buildChoice(annotation.text, `sentence ${sentenceIndex + 1}`, annotation.id),
    );
  return equivalentIds ? [buildChoice("Nothing else", "", null), ...choices] : choices;
}
