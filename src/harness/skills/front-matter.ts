import { isScalar, parseDocument } from "yaml";
import { SkillError } from "./trouble.js";

export interface Field {
  /** Text, or lists and maps of text. It is missing if the field is not valid YAML. */
  value?: unknown;
  /** The field as one line of text, whatever YAML makes of it. */
  text: string;
  /** What YAML has against it. */
  fault?: string;
}

const OPENING = /^(?:\s|<!--.*?-->)*-{3,}[^\S\n]*(?:\n|$)/s;
/** A key, also with a full-width colon or with no space after the colon. */
const KEY = /^["']?([A-Za-z_][\w.-]*)["']?[^\S\n]*[:：](?!\/\/)[^\S\n]*(.*)$/;
/** A key with spaces or in another script. A description's later lines may look like one. */
const WORDY_KEY = /^["']?(\p{L}[\p{L}\p{N}_. -]*)["']?:(?:[^\S\n]+(.*))?$/u;

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function fieldOf(written: string): Field {
  const source = written
    .replace(/^[\t\u00a0\u3000 ]+/gm, (indent) => indent.replace(/[^ ]/g, "  "))
    // To YAML, a range such as >=1.0 would begin a folded block.
    .replace(/^( +version: +)(>=? ?\d[^"#\n]*)/gm, '$1"$2"');
  // The failsafe schema leaves 1.10 and "no" as they were written.
  const document = parseDocument(`field: ${source}\n`, { schema: "failsafe", logLevel: "silent" });
  const node = document.get("field", true);
  try {
    if (document.errors[0]) throw document.errors[0];
    const { field: value, ...strays } = document.toJS() as Record<string, unknown>;
    if (Object.keys(strays).length > 0) throw new Error("Its later lines are not indented");
    // In a sentence, "#" and a leading "!" or "&" are more likely words than YAML.
    const isProse = isScalar(node) && node.type === "PLAIN";
    const words = isProse ? written.replace(/^\s*#.*$/gm, (line, at) => (at === 0 ? line : "")) : value;
    return { value, text: oneLine(typeof words === "string" ? words : written) };
  } catch (error) {
    const text = oneLine(written.replace(/^[|>][+-]?\s*\n/, "")).replace(/^(["'])(.*)\1$/, "$2");
    return { text, fault: (error as Error).message.replace(/ at line [\s\S]*/, "") };
  }
}

/** Splits a SKILL.md. Each field is read by itself, so that one which is not valid YAML spoils no other. */
export function readFrontMatter(file: string): { fields: Map<string, Field>; repeated: string[]; body: string } {
  const text = file.replace(/\r\n?/g, "\n");
  const [opening] = OPENING.exec(text.slice(0, 4096)) ?? [];
  if (opening === undefined) {
    const cause = "SKILL.md does not begin with front matter: a name and a description between two lines of ---.";
    throw new SkillError("parse", text.trim() === "" ? "SKILL.md is empty." : cause);
  }
  const rest = text.slice(opening.length);
  const closing = /^(?:-{3,}|\.{3})[^\S\n]*$/m.exec(rest);
  if (!closing) throw new SkillError("parse", "The front matter of SKILL.md has no closing line of ---.");
  const matter = rest.slice(0, closing.index);
  const isYaml = parseDocument(matter, { schema: "failsafe", logLevel: "silent" }).errors.length === 0;
  const lines = matter.split("\n");
  const [margin = ""] = /^\s*/.exec(lines.find((line) => KEY.test(line.trim())) ?? "") ?? [];
  const blocks: [key: string, lines: string[]][] = [];
  for (const line of lines.map((each) => (each.startsWith(margin) ? each.slice(margin.length) : each))) {
    const mayBeProse = !isYaml && blocks.at(-1)?.[0] === "description";
    const [, key, value = ""] = KEY.exec(line) ?? (mayBeProse ? null : WORDY_KEY.exec(line)) ?? [];
    if (key) blocks.push([key.toLowerCase(), [value]]);
    else blocks.at(-1)?.[1].push(line);
  }
  const keys = blocks.map(([key]) => key);
  return {
    fields: new Map(blocks.map(([key, written]) => [key, fieldOf(written.join("\n"))])),
    repeated: [...new Set(keys.filter((key, index) => keys.indexOf(key) < index))],
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}
