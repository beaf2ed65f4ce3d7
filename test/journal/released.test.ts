import { expect, test } from "vitest";
import { MIGRATIONS as POSTGRES } from "../../src/journal/postgres/migrations.js";
import { MIGRATIONS } from "../../src/journal/sqlite/migrations.js";
import { FORMATS, releasedSuite } from "./released-suite.js";

releasedSuite();

test("every format has its stores among the fixtures", () => {
  expect([FORMATS.length, POSTGRES.length]).toEqual([MIGRATIONS.length, MIGRATIONS.length]);
});
