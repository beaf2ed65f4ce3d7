import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LoopwrightError } from "loopwright";
import { loadSkill, skills } from "loopwright/skills";
import { expect, test } from "vitest";
import { shelf } from "../support/skills.js";

function load(content, file = "SKILL.md") {
  const { folder, write } = shelf();
  write(`notes/${file}`, content);
  return loadSkill(join(folder, "notes"));
}
const fronted = (front) => `---\n${front}\n---\nBody.\n`;
const PLAIN = fronted("name: notes\ndescription: 中文");

test.each([
  ["a byte order mark", `\uFEFF${PLAIN}`],
  ["CRLF", PLAIN.replaceAll("\n", "\r\n")],
  ["CR", PLAIN.replaceAll("\n", "\r")],
  ["UTF-16", Buffer.from(`\uFEFF${PLAIN}`, "utf16le")],
  ["GB18030", Buffer.from(PLAIN.replace("中文", "\xd6\xd0\xce\xc4"), "latin1")],
  ["blank lines and a comment first", `\n\n<!-- generated -->\n${PLAIN}`],
  ["spaces at the ends of lines", PLAIN.replaceAll("\n", " \t\n")],
  ["blank lines and comments within", fronted("\n# who\nname: notes # short\n\ndescription: 中文\n# end\n")],
  ["indented keys", fronted("  name: notes\n  description: 中文")],
  ["capitals and full-width colons", fronted("Name：notes\nDescription:中文")],
  [
    "every key of the standard",
    fronted(
      "name: notes\ndescription: 中文\nlicense: MIT\ncompatibility: Any\nallowed-tools: Bash(git:*) Read\nmetadata:\n\tauthor: me",
    ),
  ],
])("a SKILL.md with %s is read without a warning", async (_, content) => {
  expect(await load(content)).toMatchObject({ name: "notes", description: "中文", body: "Body.", warnings: [] });
});

test.each([
  ["Use when: the user asks", "Use when: the user asks", true],
  ['"Quoted" and then more', '"Quoted" and then more', true],
  ["'It's quoted'", "It's quoted", true],
  ["`code` first", "`code` first", true],
  ["*Bold* first", "*Bold* first", true],
  ["One line\nand one that is not indented", "One line and one that is not indented", true],
  ["Steps:\n  first: this\n  then that", "Steps: first: this then that", true],
  ["Fixes bug #12 in C#", "Fixes bug #12 in C#", false],
  ["[Draft]", "[Draft]", false],
  [">-\n  Folded: over\n  two lines", "Folded: over two lines", false],
  ["|\n  ---\n  Kept", "--- Kept", false],
  ['"An \\"escape\\""', 'An "escape"', false],
  ["1.10", "1.10", false],
])("the description %j is read as %j", async (written, description, warns) => {
  const warnings = warns ? [expect.stringContaining("description is not valid YAML")] : [];
  expect(await load(fronted(`description: ${written}\nname: notes`))).toMatchObject({
    name: "notes",
    description,
    warnings,
  });
});

test.each([
  ["name: other\ndescription: D", "differs from its folder's"],
  ["name: My Notes\ndescription: D", "only lower-case"],
  [`name: ${"n".repeat(65)}\ndescription: D`, "name has 65 characters"],
  ["description: D", "no name"],
  [`name: notes\ndescription: ${"d".repeat(1500)}`, "1500 characters"],
  ["name: notes\ndescription: D\nauthor: me\ntags: [a]", "ignored: author, tags."],
  ["name: notes\ndescription: D\ndependencies: python>=3.8, pandas", "goes under the key loopwright"],
  ["name: notes\ndescription: D\nargument-hint: [file] [format]", "argument-hint is not valid YAML"],
  ["name: notes\ndescription: D\ndescription: E", "more than once"],
  ["name: notes\ndescription: D\ntriggers:\n  keywords:\n    primary: [a]", "triggers are not a list"],
])("%j loads with a warning", async (front, warning) => {
  expect((await load(fronted(front), "skill.md")).warnings.join("\n")).toContain(warning);
});

test.each([
  ["name: notes\n作者: 张三\ndescription: D\n标签:\n  - 法律", "D", "作者, 标签"],
  ["name: notes\nlast updated: 2025\ndescription: D\nwhen to use: always", "D", "last updated, when to use"],
  ["name: notes\nlast updated: 2025\ndescription: D: E\nUse when: asked", "D: E Use when: asked", "last updated"],
])("a key with spaces or in Chinese is ignored, and spoils no other: %j", async (front, description, keys) => {
  const skill = await load(fronted(front));
  expect(skill).toMatchObject({ name: "notes", description });
  expect(skill.warnings).toContain(`These keys are ignored: ${keys}.`);
});

const withOwn = (block) => fronted(`name: notes\ndescription: D\nloopwright:\n  ${block}`);

test.each([
  ["", "parse", "is empty"],
  ["# Only text", "parse", "does not begin with front matter"],
  ["---\nname: notes\ndescription: D\n", "parse", "no closing line"],
  [fronted("name: notes"), "parse", "no description"],
  [withOwn("permission: [pay]"), "parse", 'no key "permission"'],
  [withOwn("requires: [a"), "parse", "not valid YAML"],
  [withOwn("requires: { a: 1 }"), "parse", "must be a list"],
  [withOwn("version: newest"), "parse", "must be a range"],
  [withOwn('version: ">=99"\n  novelty: yes'), "version", "needs Loopwright >=99"],
  [withOwn("version: >=99"), "version", "needs Loopwright >=99"],
  [fronted("name: notes\ndescription: D\nmetadata:\n  loopwright:\n    version: ^99"), "version", "^99"],
  [withOwn("requires: [other]"), "dependencies", "other, which is missing"],
  [withOwn("requires: [notes]"), "dependencies", "notes → notes"],
  [Buffer.from([0x81, 0x20, 0xff, 0xff]), "read", "encoding"],
  ["x".repeat(2 ** 20 + 1), "read", "over 1 MB"],
])("broken skill %# is refused with its phase and cause", async (content, phase, cause) => {
  const error = await load(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(LoopwrightError);
  expect(error).toMatchObject({
    phase,
    cause: expect.stringContaining(cause),
    message: expect.stringContaining(`${phase} phase`),
  });
});

test("a folder that is no skill is named as such, and a skill may be given by its file or a URL", async () => {
  const { folder, put } = shelf();
  const path = put("one");
  await expect(loadSkill(join(folder, "nothing"))).rejects.toThrow("There is no such folder.");
  await expect(loadSkill(folder)).rejects.toThrow(`It has no SKILL.md. Give one skill's folder: ${path}.`);
  for (const given of [join(path, "SKILL.md"), pathToFileURL(`${path}/`)])
    expect((await loadSkill(given)).path).toBe(path);
});

test("skills come in the order of their dependencies, and those that cannot are set aside", async () => {
  const { folder, put, write } = shelf();
  const needs = (names) => ({ front: `loopwright:\n  requires: [${names}]` });
  put("app", needs("money@^1.2, words"));
  put("money", { front: "metadata:\n  version: 1.10\nloopwright:\n  requires: words" });
  put("words");
  put("fussy", needs("money@2"));
  put("hen", needs("egg"));
  put("egg", needs("hen"));
  put("late", needs("torn"));
  write("torn/SKILL.md", "No front matter.");
  const found = await skills(folder, { use: ["ap"] }).list();
  expect(found.skills.map(({ name }) => name)).toEqual(["words", "money", "app"]);
  expect(Object.fromEntries(found.setAside.map(({ name, phase, cause }) => [name, `${phase}: ${cause}`]))).toEqual({
    torn: expect.stringMatching(/^parse/),
    hen: "dependencies: It requires itself: egg → hen → egg.",
    egg: "dependencies: It requires hen, which was set aside.",
    fussy: "dependencies: It requires money 2, which is 1.10.",
    late: "dependencies: It requires torn, which was set aside.",
    ap: "discover: It is in use, but no skill has that name. There are: words, money, app.",
  });
  expect((await skills(join(folder, "app")).list()).skills.map(({ name }) => name)).toEqual(["words", "money", "app"]);
});

test("skills are found in nested and linked folders, and of two with one name the first wins", async () => {
  const [own, shared, elsewhere] = [shelf(), shelf(), shelf()];
  own.put("same", { body: "Mine." });
  shared.put("same");
  shelf(join(shared.folder, "team/legal")).put("deep");
  shelf(join(shared.folder, "node_modules")).put("packaged");
  symlinkSync(elsewhere.put("linked"), join(shared.folder, "linked"));
  symlinkSync(shared.folder, join(shared.folder, "circle"));
  const found = await skills([own.folder, shared.folder, own.folder]).list();
  expect(found.skills.map(({ body }) => body)).toEqual(["Mine.", "The way of linked.", "The way of deep."]);
  expect(found.setAside).toMatchObject([{ name: "same", phase: "discover", path: join(shared.folder, "same") }]);
});
