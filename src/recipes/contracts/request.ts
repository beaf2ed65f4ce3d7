import { z } from "zod";
import type { Context } from "../../index.js";
import { rejection } from "../../kit.js";
import type { ContractResult, Waiver } from "./case.js";
import type { Answer } from "./editing/answers.js";
import type { Story } from "./output/report.js";
import type { Text } from "./playbook.js";
import { clip, tidy } from "./reading/fold.js";
import { NO_REPLY, type Rounds } from "./rounds.js";

export interface Help {
  answers: Record<string, Answer>;
  waivers: Record<string, Waiver>;
  guidance: string | undefined;
  rounds: number | undefined;
}

type Told = Pick<Story, "name" | "unused" | "rounds">;

const LISTED = 3;
const SHOWN = 160;

/** A form shows the title in its reader's language, and a terminal the description. */
const worded = (text: string, titles: Text) => ({ title: text, description: text, titles });

/** The start of a text, cut where a sentence ends, or else a word. */
function opening(text: string): string {
  if (text.length <= SHOWN) return text;
  const head = text.slice(0, SHOWN);
  return `${(/^.{40,}(?:[.?](?= )|[。？])/s.exec(head) ?? /^.{40,}(?= )/s.exec(head) ?? [head])[0].toWellFormed()} …`;
}

function schemaOf({ questions, findings }: ContractResult) {
  const answer = z.union([z.string().max(4000), z.number()]);
  const waivable = findings.filter(({ severity }) => severity === "error");
  const reason = (message: string, wording: Text) =>
    z.string().regex(/\S/, "a waiver needs a reason").optional().meta(worded(message, wording));
  return z.strictObject({
    ...Object.fromEntries(
      questions.map(({ id, question, wording }) => [id, answer.optional().meta(worded(question, wording))]),
    ),
    waive: z
      .strictObject(Object.fromEntries(waivable.map(({ id, message, wording }) => [id, reason(message, wording)])))
      .optional(),
  });
}

function summaryOf(
  { name, unused, rounds }: Told,
  { questions, counts }: ContractResult,
  impasse: Rounds["impasse"],
): { zh: string; en: string } {
  const needed = questions.filter(({ optional }) => !optional);
  const list = (language: "zh" | "en"): string =>
    needed
      .slice(0, LISTED)
      .map(({ wording }) => opening(wording[language]))
      .join(" ") + (needed.length > LISTED ? " …" : "");
  const faults = (language: "zh" | "en"): string =>
    unused
      .slice(0, LISTED)
      .map(
        ({ id, text, why }) =>
          `${questions.some((each) => each.id === id) ? `“${clip(text, 40)}”` : id}: ${why[language]} `,
      )
      .join("");
  if (rounds.at(-1)?.reply === "unusable")
    return {
      zh: `${name}：${faults("zh")}${NO_REPLY.zh}请重试，必要时换一个审查模型。${list("zh")}`,
      en: `${name}: ${faults("en")}${NO_REPLY.en} Retry the run, with another reviewing model if need be. ${list("en")}`.trim(),
    };
  const [zh, en] = impasse
    ? [
        `修改未能通过审查，仍有 ${counts.errors} 处错误。`,
        `Editing did not pass review; ${counts.errors} ${counts.errors === 1 ? "error is" : "errors are"} open. `,
      ]
    : [
        `有 ${needed.length} 个问题待答。`,
        `${needed.length} ${needed.length === 1 ? "question needs" : "questions need"} an answer. `,
      ];
  return {
    zh: `${name}：${faults("zh")}${zh}${list("zh")}`,
    en: `${name}: ${faults("en")}${en}${list("en")}`.trim(),
  };
}

/** Asks for facts, wording or waivers. Any part of the answer may be left out, and what is still open is asked again. */
export async function askPerson(
  ctx: Context,
  step: string,
  story: Told,
  result: ContractResult,
  impasse: Rounds["impasse"],
): Promise<Help> {
  const reason = impasse ?? "needs_input";
  const reply = await ctx.ask(step, {
    kind: impasse ? "escalation" : "question",
    reason,
    priority: impasse ? "high" : "normal",
    summary: summaryOf(story, result, impasse),
    schema: schemaOf(result),
    data: { questions: result.questions, files: result.files },
    retry: true,
  });
  if (reply.status === "rejected") return ctx.end(rejection(reply, reason));
  const help: Help = {
    answers: {},
    waivers: {},
    guidance: "note" in reply ? reply.note : undefined,
    rounds: undefined,
  };
  if (reply.status !== "answered") return help;
  const {
    by,
    rounds,
    value: { waive = {}, ...answers },
  } = reply;
  for (const [id, given] of Object.entries(answers)) {
    const text = tidy(String(given ?? "")).trim();
    if (text) help.answers[id] = { text, by };
  }
  for (const [id, given] of Object.entries(waive)) if (given) help.waivers[id] = { reason: tidy(given).trim(), by };
  return { ...help, rounds };
}
