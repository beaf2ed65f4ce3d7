import { basename } from "node:path";
import type { Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { asText, type Part, partsOf, render, wholeOf } from "../expressions/template.js";
import { say } from "../problems.js";
import type { Source } from "../reading/scalars.js";
import type { Scalar } from "../reading/tree.js";

const PIECE = /\{\{.*?\}\}|\$\{.*?\}|"[^"]*"|'[^']*'|\S/gs;
const WORD = new RegExp(`(?:${PIECE.source})+`, "gs");
/** `input.json` is a file, though `input.id` is data whose braces were forgotten. */
const FILE_NAME = /\.(?:jsonl?|csv|txt|md|xlsx|docx|pdf|ya?ml|xml|html|log|sh|py|[cm]?js)$/;
/** Programs that take code as an argument, with the flags that announce it. Without one, every later argument is code. */
const INTERPRETERS: readonly [RegExp, RegExp?][] = [
  [/^(?:(?:ba|da|z|k|c|tc|fi|a)?sh|su)$/, /^(?:-\w*c\w*|--command)$/],
  [/^(?:python[\d.]*|node|deno|bun|perl|ruby|php|lua|osascript|Rscript)$/, /^(?:-\w?[ceErp]|--eval|--print|eval)$/],
  [/^(?:ssh|cmd|powershell|pwsh|watch)$/],
];

/** Splits a command that was written on one line, as a shell would, though nothing else of a shell applies. */
function wordsOf(line: Scalar, { problems }: Source): Scalar[] {
  return [...line.text.matchAll(WORD)].map(([word]) => {
    const pieces = word.match(PIECE) ?? [];
    const bare = pieces.filter((piece) => piece.length === 1).join("");
    if (/[|&;<>`"']|\$[\w(]/.test(bare)) {
      const en = `No shell runs this command, so | & ; < > and $NAME mean nothing, and quotes must be closed. Put such a line in a script; a variable is \${NAME}.`;
      problems.add(
        line.at,
        say(
          en,
          `命令不经过 shell，所以不能用 | & ; < > 和 $NAME，引号也必须成对。这类命令请写进脚本；环境变量写作 \${NAME}。`,
        ),
      );
    }
    const text = pieces.map((piece) => (/^["']./s.test(piece) ? piece.slice(1, -1) : piece)).join("");
    return { ...line, text, plain: line.plain && text === word };
  });
}

const hasData = (parts: readonly Part[]): boolean => parts.some((part) => typeof part !== "string");

/** The places of the arguments that a shell or another interpreter would run. */
function codeIn(texts: readonly string[]): number[] {
  return texts.flatMap((text, index) => {
    const found = INTERPRETERS.find(([program]) => program.test(basename(text).replace(/\.exe$/, "")));
    if (!found) return [];
    const [, flag] = found;
    const later = [...texts.keys()].slice(index + 1);
    if (!flag) return later;
    const announced = later.find((place) => flag.test(texts[place]?.split("=")[0] ?? ""));
    const operand = later.find((place) => place > (announced ?? index) && !texts[place]?.startsWith("-"));
    return [announced ?? [], operand ?? []].flat();
  });
}

function argumentsOf(parts: readonly Part[], values: Values, mayBeOption: boolean): string[] {
  const whole = wholeOf(parts);
  const texts = whole ? [whole(values)].flat().map(asText) : [render(parts, values)];
  const isOwnStart = typeof parts[0] === "string";
  for (const text of texts) {
    if (text.includes("\0")) throw new Error("An argument cannot hold a NUL character.");
    if (mayBeOption && !isOwnStart && /^-(?!\d+(?:\.\d+)?$)/.test(text))
      throw new Error(
        'An argument from data begins with "-", so the program would take it for an option. Put "--" before it in the command.',
      );
  }
  return texts;
}

/** A program and its arguments. Data is only ever an argument: not the program, not an option and not code. */
export function argumentsTemplate(
  command: Scalar | Scalar[],
  scope: Scope,
  source: Source,
): (values: Values) => string[] {
  const words = Array.isArray(command) ? command : wordsOf(command, source);
  const all = words.map((word) =>
    partsOf(FILE_NAME.test(word.text) ? { ...word, plain: false } : word, scope, source, "address"),
  );
  const code = [0, ...codeIn(words.map(({ text }) => text))];
  for (const [index, word] of words.entries()) {
    if (!code.includes(index) || !hasData(all[index] ?? [])) continue;
    const en = "Here data would be run as a program or as code. Give it as a later argument, in env or on stdin.";
    source.problems.add(
      word.at,
      say(en, "写在这里，数据会被当作程序或代码执行。请把它作为后面的参数，或通过 env、stdin 传入。"),
    );
  }
  const ending = words.findIndex(({ text }) => text === "--");
  return (values) => all.flatMap((parts, index) => argumentsOf(parts, values, ending < 0 || index < ending));
}
