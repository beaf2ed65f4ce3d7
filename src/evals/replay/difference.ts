import { diffLines } from "diff";
import type { Json } from "../../journal/json.js";
import type { Language } from "../../runtime/wording.js";

/** The first place where today's code parts from a recorded run. */
export interface Difference {
  /** Counted from 1. */
  lap: number;
  /** The step's path; empty for the top-level task. */
  step: string;
  /**
   * `prompt`, `call`, `request` and `result`: a value differs. `step`: it is another kind of step, or another tool. `new`:
   * the run has no such step. `missing`: the code does not ask for it. `unfinished`: the task no longer comes to its end.
   */
  kind: "prompt" | "call" | "request" | "result" | "step" | "new" | "missing" | "unfinished";
  /** Where in the value, such as `instructions` or `items[2].price`. */
  field?: string;
  recorded?: Json;
  today?: Json;
  /** The run keeps only a digest of this value. */
  unrecorded?: true;
  /** With `new`: the step that the run has in its place. */
  instead?: string;
}

const WORDS = {
  en: {
    head: (run: string, step: string, lap: string) => `${run} differs at ${step ? `"${step}"` : "its top level"}${lap}`,
    lap: (lap: number) => ` in lap ${lap}`,
    prompt: "the prompt has changed",
    call: "it is given something else",
    request: "a person is asked something else",
    result: "its result has changed",
    step: "it is another step",
    new: "the code asks for a step that the run does not have",
    missing: "the code no longer asks for this step",
    unfinished: "it ended in the run, and the code no longer gets to its end",
    instead: (step: string) => `The run has "${step}" here.`,
    unrecorded: "The run keeps only a digest of this.",
    recorded: "recorded",
    today: "today",
    nothing: "(nothing)",
    more: (lines: number) => `… ${lines} more lines`,
  },
  zh: {
    head: (run: string, step: string, lap: string) => `${run} 在${step ? `“${step}”` : "顶层"}${lap}出现差异`,
    lap: (lap: number) => `（第 ${lap} 段）`,
    prompt: "提示词变了",
    call: "传入的内容变了",
    request: "向人提出的请求变了",
    result: "结果变了",
    step: "换成了另一种步骤",
    new: "代码要执行记录里没有的步骤",
    missing: "代码不再执行这一步",
    unfinished: "记录里它已结束，而代码走不到结尾",
    instead: (step: string) => `记录里此处是“${step}”。`,
    unrecorded: "记录里只保存了它的摘要。",
    recorded: "记录",
    today: "现在",
    nothing: "（无）",
    more: (lines: number) => `……还有 ${lines} 行`,
  },
};
type Words = (typeof WORDS)[Language];

const MAX_LINES = 30;
const MAX_CHARS = 240;

function textOf(value: Json | undefined, words: Words): string {
  if (value === undefined) return words.nothing;
  if (typeof value === "string" && value.includes("\n")) return value;
  const line = JSON.stringify(value);
  return line.length <= MAX_CHARS || typeof value === "string" ? line : JSON.stringify(value, null, 1);
}

/** A long line is shown from just before the place where it parts from the other. */
function around(line: string, other = ""): string {
  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const from = line.length > MAX_CHARS ? Math.max(0, same - 60) : 0;
  const cut = `${from > 0 ? "…" : ""}${line.slice(from, from + MAX_CHARS)}${line.length > from + MAX_CHARS ? "…" : ""}`;
  return cut.toWellFormed();
}

function changedLines(recorded: string, today: string): string[] {
  const whole = [
    { removed: true, value: recorded },
    { added: true, value: today },
  ];
  const changes: { added?: boolean; removed?: boolean; value: string }[] =
    diffLines(`${recorded}\n`, `${today}\n`, { maxEditLength: 2000 }) ?? whole;
  const linesAt = (index: number): string[] => changes[index]?.value.replace(/\n$/, "").split("\n") ?? [];
  return changes.flatMap(({ added, removed }, index) => {
    const lines = linesAt(index);
    if (added || removed) {
      const others = linesAt(added ? index - 1 : index + 1);
      return lines.map((line, place) => `${added ? "+" : "-"} ${around(line, others[place])}`);
    }
    const [head, tail] = [index > 0 ? lines.slice(0, 1) : [], index < changes.length - 1 ? lines.slice(-1) : []];
    const kept =
      lines.length <= head.length + tail.length
        ? lines
        : [...head, ...(head.length && tail.length ? ["…"] : []), ...tail];
    return kept.map((line) => `  ${around(line)}`);
  });
}

function valueLines({ kind, recorded, today, unrecorded }: Difference, words: Words): string[] {
  const [before, after] = [textOf(recorded, words), textOf(today, words)];
  if (kind === "new" || unrecorded)
    return [
      ...(unrecorded ? [words.unrecorded] : []),
      ...`${words.today}: ${after}`.split("\n").map((line) => around(line)),
    ];
  if (today === undefined && (kind === "missing" || kind === "unfinished")) return [];
  if (before.includes("\n") || after.includes("\n"))
    return [`- ${words.recorded}, + ${words.today}`, ...changedLines(before, after)];
  return [`- ${words.recorded}: ${around(before, after)}`, `+ ${words.today}: ${around(after, before)}`];
}

/** A difference in words, with the lines that changed. */
export function describe(run: string, difference: Difference, laps: number, lang: Language): string {
  const words = WORDS[lang];
  const { step, lap, kind, field, instead } = difference;
  const head = words.head(run, step, laps > 1 ? words.lap(lap) : "");
  const lines = [...valueLines(difference, words), ...(instead ? [words.instead(instead)] : [])];
  const shown = lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), words.more(lines.length - MAX_LINES)] : lines;
  const title =
    lang === "zh"
      ? `${head}：${words[kind]}${field ? `（${field}）` : ""}。`
      : `${head}: ${words[kind]}${field ? ` (${field})` : ""}.`;
  return [title, ...shown.map((line) => `  ${line}`)].join("\n");
}
