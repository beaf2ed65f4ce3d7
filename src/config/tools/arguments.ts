import type { Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { asText, type Part, partsOf, render, wholeOf } from "../expressions/template.js";
import { say } from "../problems.js";
import type { Source } from "../reading/scalars.js";
import type { Node, Scalar } from "../reading/tree.js";
import { codeIn } from "./interpreters.js";

const PIECE = /\{\{.*?\}\}|\$\{.*?\}|"[^"]*"|'[^']*'|\S/gs;
const WORD = new RegExp(`(?:${PIECE.source})+`, "gs");
/** `input.json` is a file, though `input.id` is data whose braces were forgotten. */
const FILE_NAME = /\.(?:jsonl?|csv|txt|md|xlsx|docx|pdf|ya?ml|xml|html|log|sh|py|[cm]?js)$/;
const RUNS_DATA = say(
  "Here data would be run as a program or as code. Put the code in a script, and give that the data as an argument, in env or on stdin.",
  "写在这里，数据会被当作程序或代码执行。请把代码写进脚本，再通过参数、env 或 stdin 把数据传给它。",
);
const SEVERAL_LINES = say(
  "A command runs one program. Put several lines in a script, or end a line that goes on with a backslash.",
  "一条命令只运行一个程序。多行命令请写进脚本；如果只是换行续写，请在行尾加反斜杠。",
);

/** Splits a command that was written on one line, as a shell would, though nothing else of a shell applies. */
function wordsOf(line: Scalar, { problems }: Source): Scalar[] {
  const joined = line.text.replace(/\\\n/g, " ").trim();
  if (joined.replace(WORD, "").includes("\n")) problems.add(line.at, SEVERAL_LINES);
  return [...joined.matchAll(WORD)].map(([word]) => {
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
  stdin: Node | undefined,
  scope: Scope,
  source: Source,
): (values: Values) => string[] {
  const words = Array.isArray(command) ? command : wordsOf(command, source);
  const all = words.map((word) =>
    partsOf(FILE_NAME.test(word.text) ? { ...word, plain: false } : word, scope, source, "address"),
  );
  const code = codeIn(all.map((parts) => parts.map((part) => (typeof part === "string" ? part : "{{}}")).join("")));
  for (const [index, word] of words.entries())
    if (code.places.includes(index) && hasData(all[index] ?? [])) source.problems.add(word.at, RUNS_DATA);
  if (code.isRead && stdin?.kind === "scalar" && stdin.text.includes("{{")) source.problems.add(stdin.at, RUNS_DATA);
  const ending = words.findIndex(({ text }) => text === "--");
  return (values) => all.flatMap((parts, index) => argumentsOf(parts, values, ending < 0 || index < ending));
}
