import { expect, test, vi } from "vitest";
import { problems, run, worked } from "./support.js";

const input = { amount: 12.5, count: 2, tags: ["a", "b", "c"], name: "Ann", 金额: 3, odd: { constructor: "x", n: 1 } };

test.each([
  ["input.amount * 2", 25],
  ["input.count + 1 > 2.5", true],
  ["7 / 2", 3.5],
  ["size(input.tags) / size('ab')", 1.5],
  ["input.tags.size() * input.amount", 37.5],
  ["input.count % 2 == 0 && input.count in [1, 2]", true],
  ["input.tags[input.count] + input.tags[0] + ['x'][0]", "cax"],
  ["input.name.substring(1, input.count)", "n"],
  ["int(input.amount) / 8", 1.5],
  ["-input.count - -1", -1],
  ["(1 + 2) * 3", 9],
  ["150 * 1.1 == 165 && 0.1 + 0.2 == 0.3 && 1 / 3 * 3 == 1", true],
  [
    "[round(1.005, 2), round(-2.5), sum([0.1, 0.2]), max([1, input.count]), min(1, 2), abs(-1)]",
    [1.01, -3, 0.3, 2, 1, 1],
  ],
  ["{'n': size(input.tags), 'in': {'m': 1}}", { n: 3, in: { m: 1 } }],
  ["input.count > 1 ? 1 : null", 1],
  ["input.tags.filter(t, t != 'a').map(t, t + '}}')", ["b}}", "c}}"]],
  ["input.?note.orValue('none')", "none"],
  ["has(input.金额) && !has(input.备注) ? input.金额 * 2 : 0", 6],
  ["input.odd.n", 1],
  ["timestamp('2026-06-16T00:00:00Z') + duration('24h')", "2026-06-17T00:00:00.000Z"],
])("%s gives plain JSON", async (expression, value) => {
  expect(await worked(`{{ ${expression} }}`, input)).toEqual(value);
});

test.each([
  ["input.missing", "No such key: missing"],
  ["input.amount / (input.count - 2)", "division by zero"],
  ["input.name + input.count", "string(x) makes text of a number"],
  ["b'x'", "not JSON data"],
])("%s fails the run with its file, line and cause", async (expression, cause) => {
  const detail = await worked(`{{ ${expression} }}`, input);
  expect(detail).toContain(`flow.yaml:3:15: ${expression}: `);
  expect(detail).toContain(cause);
});

test("data is never read as a template or a variable, and a variable never as a template", async () => {
  vi.stubEnv("GREETING", "{{ 1 + 1 }}");
  const text = `\${HOME} {{ input }}`;
  expect(await worked("$[GREETING] {{ input.text }} $$[KEPT]", { text })).toBe(`{{ 1 + 1 }} ${text} \${KEPT}`);
  vi.unstubAllEnvs();
});

test("a secret is refused wherever it would be recorded or shown to a model", async () => {
  vi.stubEnv("SHOP_TOKEN", "made-up-token-1");
  const found = await problems(`
    maker: { instructions: "Use $[SHOP_TOKEN]." }
    checkers: work != "$[SHOP_TOKEN]"
    result: $[SHOP_TOKEN]`);
  expect(found).toEqual(Array(3).fill(expect.stringContaining("SHOP_TOKEN looks like a secret")));
  expect(found.join()).not.toContain("made-up");
  vi.unstubAllEnvs();
});

const through = async (shape, given) => {
  const { outcome } = await run(`input: ${shape}\nnodes: { only: { value: "{{ input }}" } }`, given).catch((error) => ({
    outcome: { detail: error.message },
  }));
  return outcome.output ?? outcome.detail;
};

test("a short shape has optional fields, lists and choices, and lets other fields through", async () => {
  const shape = '{ n: integer, note?: text, day: date?, tags: "text[]", size: S | M, rows: [{ kind: [a, b] }] }';
  const fitting = { id: 1, n: 1, tags: [], size: "S", rows: [{ kind: "a" }] };
  expect(await through(shape, { ...fitting, note: null })).toEqual(fitting);
  const refusal = await through(shape, { n: 1.5, day: "soon", tags: [1], size: "L", rows: [{}] });
  for (const field of ["n:", "day:", "tags.0:", "size:", "rows.0.kind:"]) expect(refusal).toContain(field);
});

test("JSON Schema is enforced in full, and is told from fields with the same names", async () => {
  const schema = "{ type: object, properties: { n: { minimum: 2 }, m: { type: integer, default: 5 } }, required: [n] }";
  expect(await through(schema, { n: 2 })).toEqual({ n: 2, m: 5 });
  expect(await through(schema, { n: 1 })).toContain(">= 2");
  expect(await through("{ n: { type: number, maximum: 1 } }", { n: 2 })).toContain("n: Too big");
  expect(await through("{ type: string, description: text }", { type: "a" })).toContain("description:");
  expect(await through("{ n: { type: number, description: A count, maximun: 1 } }", {})).toContain('mean "maximum"');
  expect(await through("{ n: { type: number } }", {})).toContain("could be JSON Schema");
});
