import assert from "node:assert/strict";
import test from "node:test";
import { isValid, issue } from "../src/token.js";

const MINUTE = 60_000;

test("a token lasts an hour", () => {
  const token = issue("ada", 0);
  assert.equal(isValid(token, 59 * MINUTE), true);
  assert.equal(isValid(token, 60 * MINUTE), false);
});
