import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { load, problems, run, typed, worked } from "./support.js";

const LOOP = typed(`
  input:
    amount: number
  maker:
    value:
      note: 退款 {{ input.amount * round }}
  checkers:
    - check: work.note == "退款 20"
      fix: Double it.
  rounds: 2
  budget:
    time: 10s
`);
const changed = (from, to) => {
  expect(LOOP).toContain(from);
  return LOOP.replace(from, () => typed(to));
};
const gbk = (text) =>
  Buffer.concat(
    text.split("退款").flatMap((part, index) => [Buffer.from(index ? "cdcbbfee" : "", "hex"), Buffer.from(part)]),
  );

test.each([
  ["a byte order mark and CRLF", `\uFEFF${LOOP.replaceAll("\n", "\r\n")}`],
  ["GBK", gbk(LOOP)],
  ["UTF-16", Buffer.from(`\uFEFF${LOOP}`, "utf16le")],
  ["--- before and after", `---\n${LOOP}---\n`],
  ["a quoted number", changed("rounds: 2", 'rounds: "2"')],
  ["a full-width digit", changed("rounds: 2", "rounds: ２")],
  ["a time in words", changed("10s", "1 minute 10 seconds")],
  ["a time in Chinese", changed("10s", "10秒")],
  ["a capital", changed("rounds", "Rounds")],
  ["one checker with no dash", changed("  - check", "    check")],
  ["{{ }} with no quotes", changed("退款 {{", '{{ "退款" }} {{')],
  [
    "{{ }} with no quotes in braces",
    changed("\n    note: 退款 {{ input.amount * round }}", ' { note: {{ "退款 " + string(input.amount * round) }} }'),
  ],
  [
    "text and {{ }} with no quotes in braces",
    changed("\n    note: 退款 {{ input.amount * round }}", " { note: 退款 {{ input.amount * round }} }"),
  ],
  ["a variable with no quotes in braces", changed("\n  time: 10s", " { time: $[NO_SUCH_TIME:-10s] }")],
  ["a pasted space in an expression", changed(" == ", "\u00A0== ")],
  ["a leading !", changed('work.note == "退款 20"', '!(work.note != "退款 20") # a comment')],
  ["a leading string", changed('work.note == "退款 20"', "'退款 20' == work.note")],
  ["a colon in an expression", changed('"退款 20"', '(true ? "退款 20" : "")')],
  ["a colon in text", changed("Double it.", "It is too low: double it.")],
  ["a leading *", changed("Double it.", "**Double** it.")],
  ["braces around a condition", changed('work.note == "退款 20"', '{{ work.note == "退款 20" }}')],
  ["an anchor and a merge key", `x-rule: &rule\n  fix: More.\n${changed("fix: Double it.", "<<: *rule")}`],
  ["a variable with a default", changed("rounds: 2", "rounds: $[NO_SUCH_ROUNDS:-2]")],
])("a file with %s means the same", async (_, text) => {
  expect((await run(text, { amount: 10 })).outcome).toMatchObject({ status: "done", output: { note: "退款 20" } });
});

test.each([
  ["a tab", changed("  amount", "\tamount"), /^2:1: .*tab/],
  ["a full-width colon", changed("rounds: ", "rounds："), /^9:7: .*full-width/],
  ["a full-width colon in a value", changed("note: ", "note："), /^5:9: .*full-width/],
  ["a full-width colon in a shape", changed("amount: ", "amount："), /^2:9: .*full-width/],
  ["a full-width space", changed("  amount", "\u3000amount"), /^2:1: .*space/],
  ["no space after a colon", changed("rounds: ", "rounds:"), /^9:7: A colon needs a space/],
  ["no space after the only colon of a block", changed("time: ", "time:"), /^11:7: A colon needs a space/],
  ["no space after a dash", changed("- check", "-check"), /^7:3: An item of a list/],
  ["curly quotes around a value", changed("Double it.", "“Double it.”"), /^8:10: .*curly/],
  ["curly quotes in an expression", changed('"退款 20"', "“退款 20”"), /^7:12: .*full-width or curly/],
  ["a # that cuts text", changed("Double it.", "See rule #4."), /^8:19: YAML drops all/],
  ["a quote that is not closed", changed("Double it.", '"Double it.'), /^8:10: A quote is not closed/],
  ["a bracket that is not closed", changed("rounds: 2", "act: [a, b"), /^9:6: A \[ or \{ is not closed/],
  ["a key twice", `${LOOP}rounds: 3\n`, /^12:1: "rounds" is given twice; first at .*:9:1/],
  ["a key twice in two spellings", `${LOOP}Rounds: 3\n`, /^12:1: "rounds" is given twice/],
  ["a second document", `${LOOP}---\nrounds: 3\n`, /^12:1: "---" begins a second/],
  ["a code fence", `\`\`\`yaml\n${LOOP}`, /^1:1: Remove this/],
  ["a line that is indented too far", changed("    fix", "     fix"), /^[78]:\d+: The indentation/],
  ["two keys on a line", changed("\n    note: ", " note: "), /^4:10: A second key/],
  ["a misspelt key", changed("rounds", "ronuds"), /^9:1: .*Did you mean "rounds"/],
  ["a misspelt key that is needed", changed("checkers", "chekers"), /^6:1: .*Did you mean "checkers"/],
  ["another product's key", changed("fix", "message"), /^8:5: .*Did you mean "fix"/],
  ["an empty key", changed("rounds: 2", "rounds:"), /^9:8: "rounds" is empty/],
  ["a value left out", changed(" 退款 {{ input.amount * round }}", ""), /^5:10: A value is missing/],
  ["a quote inside quotes", changed("Double it.", "'It's low.'"), /^8:10: A quote inside/],
  ["a number compared with text", changed('"退款 20"', "20"), /^7:25: .*never equal/],
  ["a time with no unit", changed("10s", "10"), /^11:9: .*its unit/],
  ["a misspelt type", changed("number", "numbr"), /^2:11: .*Did you mean "number"/],
  ["a misspelt field", changed("input.amount", "input.amout"), /^5:23: .*Did you mean "amount"/],
  ["a field with no owner", changed("input.amount", "amount"), /^5:17: .*Did you mean "input.amount"/],
  ["a misspelt field of the work", changed("work.note", "work.notes"), /^7:17: .*Did you mean "note"/],
  ["one = for two", changed("==", "="), /^7:12: .*Compare with ==/],
  ["and for &&", changed('20"', '20" and true'), /^7:12: .*Write &&/],
  ["data with no braces", changed("退款 {{ input.amount * round }}", "input.amount"), /^5:11: For the data, write/],
  ["data in single braces", changed("{{ input.amount * round }}", "{input.amount}"), /^5:11: .*two ordinary braces/],
  ["data as a variable", changed("{{ input.amount * round }}", "$[input.amount]"), /^5:14: .*double braces/],
  ["{{ with no end", changed(" }}", ""), /^5:14: This \{\{ has no \}\}/],
  ["a tag", changed("Double it.", "!include fix.txt"), /^8:10: Tags/],
  ["an alias of nothing", changed("Double it.", "*fix"), /^8:10: A leading "\*"/],
  [
    "an unset variable",
    changed("rounds: 2", "rounds: $[NO_SUCH_ROUNDS]"),
    /^9:9: The variable NO_SUCH_ROUNDS is not set/,
  ],
  ["nothing in it", "# to do\n", /^1:1: It defines nothing to run/],
])("a file with %s gets that one cause, with its place", async (_, text, cause) => {
  expect(await problems(text)).toEqual([expect.stringMatching(cause)]);
});

test("all problems are told at once, in order, and in the reader's language", async () => {
  const text = changed("number", "numbr").replace("work.note", "wrok.note").replace("rounds", "ronuds");
  expect((await problems(text)).map((line) => line.split(":")[0])).toEqual(["2", "7", "9"]);
  expect((await problems(text, { lang: "zh" }))[2]).toContain("是不是想写“rounds”？");
  expect(await problems(LOOP.replaceAll(/:(?= |\n)/g, "："))).toHaveLength(11);
});

test("a block of text keeps what would be a slip elsewhere", async () => {
  const block = "注意：a: b #1\n\t- x:y\n!important 'so'\n";
  expect(await worked(`|\n${block.replace(/^(?=.)/gm, "      ")}`)).toBe(block);
});

test("a value stays as it was typed unless it is plainly a number, true, false or null", async () => {
  expect(
    await worked("[NO, yes, 007, +8613800000000, 12345678901234567890, 1e3, 2026-06-16, '3', 3, -1.5, true, ~]"),
  ).toEqual([
    "NO",
    "yes",
    "007",
    "+8613800000000",
    "12345678901234567890",
    "1e3",
    "2026-06-16",
    "3",
    3,
    -1.5,
    true,
    null,
  ]);
});

test("aliases that multiply are refused before they are spelt out", async () => {
  const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  expect(await problems(["x-0: &a0 1", ...levels, LOOP].join("\n"))).toEqual([expect.stringContaining("over 100000")]);
  expect(await problems("x-a: &a [*a]\n")).toEqual([expect.stringContaining("nothing above is marked")]);
});

test("any data that a YAML library writes is read back as it was, or refused with a cause", async () => {
  const unit = fc.constantFrom(..."ab 中:#-!*&'\"[],|>%@`?\n：");
  const text = fc.string({ unit, maxLength: 12 });
  const data = fc.array(fc.oneof(text, fc.integer(), fc.record({ a: text, b: fc.array(text, { maxLength: 2 }) })));
  let read = 0;
  await fc.assert(
    fc.asyncProperty(data, fc.constantFrom(0, 20), async (value, lineWidth) => {
      const written = stringify({ nodes: { only: { value } } }, { lineWidth, minContentWidth: 0 });
      if ((await problems(written)).length > 0) return;
      expect((await run(written)).outcome.output).toEqual(value);
      read++;
    }),
    { seed: 6, numRuns: 80 },
  );
  expect(read).toBeGreaterThan(60);
});

test("a file with a character added, lost or changed loads or names a place, and never crashes", async () => {
  const slip = fc.tuple(fc.nat(LOOP.length), fc.nat(2), fc.constantFrom("", ..."\t\n :：#-!*&'\"{}[],|>$"));
  await fc.assert(
    fc.asyncProperty(fc.array(slip, { minLength: 1, maxLength: 3 }), async (slips) => {
      const text = slips.reduce((rest, [at, lost, added]) => rest.slice(0, at) + added + rest.slice(at + lost), LOOP);
      const said = await load(text).then(
        (recipe) => recipe.task().kind,
        ({ code, message }) => `${code} ${message}`,
      );
      expect(said).toMatch(/^loop$|^INVALID_YAML .*flow\.yaml:\d+:\d+: \S/s);
    }),
    { seed: 6, numRuns: 400 },
  );
});
