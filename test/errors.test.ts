import { expect, test } from "vitest";
import { zh } from "../console/src/words/zh.js";
import { LoopwrightError } from "../src/journal/errors.js";
import { toFailure } from "../src/server/refusal.js";
import { filesIn, nodesOf, read, textOf, within } from "./support/pages.js";

const source = filesIn("src", /\.ts$/)
  // Spans have a `reason` of their own, which is no run's.
  .filter((path) => !path.startsWith("src/telemetry/"))
  .map(read)
  .join("\n");
const found = (pattern) => [...source.matchAll(pattern)].map(([, name]) => name);
const missingFrom = (list, names) => [...new Set(names)].filter((name) => !list.includes(name));

const rows = nodesOf("docs/errors.md")
  .filter(({ type }) => type === "tableRow")
  .map(({ children: [first, second] }) => ({
    names: within(first).flatMap((node) => (node.type === "inlineCode" ? [node.value] : [])),
    status: /^\d{3}$/.test(textOf(second)) ? Number(textOf(second)) : undefined,
  }));
const codes = rows.flatMap(({ names }) => names).filter((name) => /^[A-Z]/.test(name));
const reasons = rows.flatMap(({ names }) => names).filter((name) => /^[a-z]/.test(name));

/** These are made by putting a word in capitals. */
const DERIVED = ["PRECONDITION", "POSTCONDITION", "REJECTED"];
const raised = [
  ...found(/(?:Error|refusal|turnedDown|super)\(\s*"([A-Z][A-Z_]+)"/g),
  ...found(/\bcode(?::| =) [^"\n]*"([A-Z][A-Z_]+)"/g),
  ...DERIVED.filter((code) => source.includes(`"${code.toLowerCase()}"`)),
];

test("docs/errors.md explains every code that the source raises, and no other", () => {
  expect({ unexplained: missingFrom(codes, raised), stale: missingFrom(raised, codes) }).toEqual({
    unexplained: [],
    stale: [],
  });
});

test("it explains every reason that the source gives or the console names, and no other", () => {
  const given = [...found(/\b(?:reason|REASON)(?::| =) "([a-z_]+)"/g), ...Object.keys(zh.reason)];
  const failures = [...codes, "REFUSED"].map((code) => code.toLowerCase());
  expect({
    unexplained: missingFrom([...reasons, ...failures], given),
    stale: reasons.filter((reason) => !given.includes(reason) || !source.includes(`"${reason}"`)),
  }).toEqual({ unexplained: [], stale: [] });
});

test("the HTTP statuses that it gives are the server's", () => {
  const shown = rows.flatMap(({ names, status }) => (status ? names.map((code) => [code, status]) : []));
  expect(shown.length).toBeGreaterThan(15);
  expect(shown.map(([code]) => [code, toFailure(new LoopwrightError(code, "")).status])).toEqual(shown);
});
