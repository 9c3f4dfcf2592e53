// The schema rules that the editor needs to list valid choices. The server enforces the same rules, and both
// implementations are tested against tests/app/components/editor/schema_rule_cases.json.

export const getRoles = (schema, eventType) => schema.rolesByEventType[eventType] ?? [];

export const findRole = (schema, eventType, name) =>
  getRoles(schema, eventType).find((role) => role.name === name);

export const getRoleArguments = (event, roleName) =>
  event.arguments.filter(({ baseRole }) => baseRole === roleName);

export const acceptsType = (role, targetType) => role.targetTypes.includes(targetType);

export const hasCapacity = (event, role) =>
  role.maxCount === null || getRoleArguments(event, role.name).length < role.maxCount;

export const isRoleMissing = (event, role) => getRoleArguments(event, role.name).length < role.minCount;

export const findMissingRoles = (schema, event) =>
  getRoles(schema, event.type).filter((role) => isRoleMissing(event, role));

/** Return the roles in which `event` can take one more argument of `targetType`. */
export const findAvailableRoles = (schema, event, targetType) =>
  getRoles(schema, event.type).filter((role) => acceptsType(role, targetType) && hasCapacity(event, role));

/**
 * Return the arguments that `event` loses if its type becomes `newType`, or null if that change is invalid:
 * it would drop an argument in `schema.themeRole`, or exceed a role's `maxCount`.
 */
export function findDroppedArguments(schema, event, newType, getTargetType) {
  const isKept = ({ baseRole, target }) => {
    const role = findRole(schema, newType, baseRole);
    return role !== undefined && acceptsType(role, getTargetType(target));
  };
  const droppedArguments = event.arguments.filter((argument) => !isKept(argument));
  const exceedsMaxCount = getRoles(schema, newType).some(
    ({ name, maxCount }) =>
      maxCount !== null && getRoleArguments(event, name).filter(isKept).length > maxCount,
  );
  const dropsTheme = droppedArguments.some(({ baseRole }) => baseRole === schema.themeRole);
  return exceedsMaxCount || dropsTheme ? null : droppedArguments;
}
