import { trace } from "loopwright/graph";
import { afterEach, expect, test, vi } from "vitest";
import { sendJson } from "../support/http.js";
import { api, one, problems, run, worked } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

test.each([
  [[`command: sqlite3 a.db "select * from t where id = '{{ input.id }}'"`]],
  [["command: [psql, -h, db.invalid, shop, -c, 'delete from t where id = {{ input.id }}']"]],
  [["command: sed 's/NAME/{{ input.name }}/' letter.txt"]],
  [["command: [awk, -F, ',', '/{{ input.name }}/', a.csv]"]],
  [["command: [perl, -e, 'use strict;', -e, 'print {{ input.a }}']"]],
  [["command: [node, --import, ./a.js, -e, 'f({{ input.a }})']"]],
  [["command: [bash, -o, pipefail, -c, 'echo {{ input.a }}']"]],
  [['command: ["$[NO_SUCH_PYTHON:-python3]", -c, "print({{ input.a }})"]']],
  [["command: [ruby, -I, ./lib, -e, 'puts {{ input.a }}']"]],
  [["command: bash", "stdin: echo {{ input.a }}"]],
  [["command: python3 -", "stdin: print({{ input.a }})"]],
  [["command: mysql shop", "stdin: select {{ input.a }}"]],
])("%j would run data as code, and is refused", async (lines) => {
  expect(await problems(one(...lines))).toEqual([expect.stringContaining("as a program or as code")]);
});

test.each([
  [["command: python3 -u send.py -p {{ input.phone }}", "stdin: Dear {{ input.name }}"]],
  [["command: python3 -m sender -c {{ input.city }}"]],
  [["command: sh notify.sh -c {{ input.channel }}"]],
  [[`command: [sh, -c, 'echo "$1"', sh, "{{ input.a }}"]`, "stdin: {{ input.b }}"]],
  [["command: [jq, --arg, n, '{{ input.n }}', '.[$n]', '{{ input.file }}']"]],
  [["command: psql shop -v id={{ input.id }} -f find.sql"]],
])("%j gives data only as data, and loads", async (lines) => {
  expect(await problems(one(...lines))).toEqual([]);
});

test("a command goes on over a line that ends in a backslash", async () => {
  expect((await run(one("command: |", "  echo a \\", "    b"))).outcome.output).toBe("a b");
});

const TWO = "nodes:\n  a: { value: 1 }\n  b: { value: 2 }\nedges:\n";
const checked = (check) => `input: { day: date, 金额: number, size: S | M }\nmaker: { value: 1 }\ncheckers: ${check}`;

test.each([
  [one("command: |", "  rm old.txt", "  cp a.txt b.txt"), /^3:14: .*one program/],
  [one("command: ls", "cwd: flow.yaml/below"), /^4:5: There is no folder/],
  [one("module: flow.yaml/below.js"), /^3:5: There is no file/],
  [one("command: ls", "preconditions:", "  - it is positive: input.a > 0"), /^5:7: .*leave out the "-"/],
  [checked("input.day == 2026-01-01"), /^3:24: .*date goes in quotes/],
  [checked("has(input.金鹅)"), /^3:21: .*no field "金鹅"/],
  [checked("input.size in ['S', 'XL']"), /^3:32: 'XL' is not one of its choices/],
  [`${TWO}  - { from: a, to: b, on: error, when: output.reason == "x" }`, /^5:40: .*failures\.a/],
  [`${TWO}  - a -> b\n    when: input.n > 1`, /^6:5: .*"from" and "to"/],
  ["nodes:\n  a: { approval: false }", /^2:18: .*the line that a person reads/],
  ["input: { 客户: text }\ninstructions: 给{{ 客户 }}写信", /^2:16: .*fixed text/],
  ["instructions: Write to {input.name}.", /^1:24: .*fixed text/],
  ["nodes:\n  a: { value: 1, preconditions: false }", /^2:18: .*"each"/],
])("%j is named", async (text, cause) => {
  expect(await problems(text)).toEqual([expect.stringMatching(cause)]);
});

test.each([
  ["input.code == 0", { code: "0" }],
  ["input.ok != true", { ok: "true" }],
  ["'7' == input.id", { id: 7 }],
])("%s is not silently untrue of %j", async (expression, input) => {
  expect(await worked(`{{ ${expression} }}`, input)).toContain("string(x) makes text of a number");
});

test("values of other kinds that do not look alike are just unequal", async () => {
  const input = { empty: "", word: "none", id: "7" };
  const all = "[input.empty == 0, input.word == 0, input.id == 7 || input.id == '7', input.id == null]";
  expect(await worked(`{{ ${all} }}`, input)).toEqual([false, false, true, false]);
});

test("a node's name may be Chinese and have a hyphen", async () => {
  expect((await run("nodes:\n  发-信: { value: 1 }\nresult: {{ outputs.发-信 }}")).outcome.output).toBe(1);
});

test("a condition reads only what it names", async () => {
  const { runtime } = await run(`
    nodes: { a: { value: 1 }, b: { value: 2 }, c: { value: 3 } }
    edges:
      - a -> b
      - { from: b, to: c, when: output > 1 }`);
  expect(trace(await runtime.events("run")).map(({ read }) => read)).toEqual([{}, { b: 2 }, {}]);
});

test("an approval with a join is given what any other node would be", async () => {
  const { answered } = await run(`
    nodes: { a: { value: 1 }, b: { approval: "Go on?", join: all } }
    edges: a -> b`);
  expect((await answered("approve")).output).toEqual({ outputs: { a: 1 }, missing: [] });
});

test("a fan-out may take whatever comes", async () => {
  const text = "nodes:\n  a: { value: 1, each: input.list, join: { atLeast: 0 } }";
  expect((await run(text, { list: [] })).outcome.output).toEqual({ outputs: [], missing: [] });
});

test("an approval and a fan-out take conditions", async () => {
  const asking = "nodes:\n  a:\n    approval: Pay?\n    preconditions: { it is positive: input.n > 0 }";
  expect((await run(asking, { n: 0 })).outcome.reason).toBe("precondition");
  expect((await run(asking, { n: 1 })).outcome.reason).toBe("approval");
  const each = "nodes:\n  a:\n    value: {{ item }}\n    each: input.list\n    postconditions: sum(output.outputs) < 5";
  expect((await run(each, { list: [1, 2] })).outcome.status).toBe("done");
  expect((await run(each, { list: [3, 4] })).outcome.reason).toBe("postcondition");
});

test.each([
  [401, ["url: $[API]/a", "headers: { Authorization: Bearer made-up-0123456789-0123456789 }"]],
  [404, ["url: $[API]/hook/made-up-0123456789-0123456789"]],
  [200, ["url: $[API]/a?access_token=$[WECHAT]"]],
  [200, ["url: $[API]/a?p=$[MAIL_PWD]&k=$[SHOP_APPKEY]"]],
])("a key that is repeated with a %i to %j reaches no journal", async (status, lines) => {
  for (const name of ["WECHAT", "MAIL_PWD", "SHOP_APPKEY"]) vi.stubEnv(name, `made-up-${name.length}`);
  await api(({ url, headers }, response) => sendJson(response, status, { url, said: headers.authorization?.slice(7) }));
  const { runtime } = await run(one(...lines));
  expect(JSON.stringify(await runtime.events("run"))).not.toContain("made-up");
});
