// test_schema_rules.py runs the same cases against the server's rules.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  findAvailableRoles,
  findDroppedArguments,
  findMissingRoles,
} from "#components/editor/schema_rules.js";
import { buildEvent } from "../../../support/sample_views.js";
import cases from "./schema_rule_cases.json" with { type: "json" };

const schema = cases.schemaView;
const getNames = (roles) => roles.map((role) => role.name);

// Each argument's target ID is the name of its type.
const buildCaseEvent = (testCase) =>
  buildEvent(
    "E1",
    testCase.type,
    "T1",
    testCase.arguments.map((pair) => pair.join(":")),
  );
const getTargetType = (target) => target;

for (const testCase of cases.missingRoles) {
  test(`missing roles: ${testCase.name}`, () => {
    assert.deepEqual(getNames(findMissingRoles(schema, buildCaseEvent(testCase))), testCase.expected);
  });
}

for (const testCase of cases.availableRoles) {
  test(`available roles: ${testCase.name}`, () => {
    const roles = findAvailableRoles(schema, buildCaseEvent(testCase), testCase.targetType);
    assert.deepEqual(getNames(roles), testCase.expected);
  });
}

for (const testCase of cases.droppedRoles) {
  test(`type change: ${testCase.name}`, () => {
    const droppedArguments = findDroppedArguments(
      schema,
      buildCaseEvent(testCase),
      testCase.newType,
      getTargetType,
    );
    assert.deepEqual(droppedArguments?.map(({ role }) => role) ?? null, testCase.expected);
  });
}
