import type { z } from "zod";
import { messageOf } from "../../journal/errors.js";
import type { Request, Run } from "../../runtime/views.js";
import { type Language, summaryIn } from "../../runtime/wording.js";
import { unknownRun } from "../../runtime/worker.js";
import { translate } from "../../sources/translate.js";
import { cellsOf, outputsOf, panelsOf, type Subject } from "../../sources/views.js";
import { REFUSAL_WORDS } from "../refusal-words.js";
import type { Call } from "./route.js";
import type * as shapes from "./shapes.js";

export async function runNamed({ parts }: Call, id: string): Promise<Run> {
  const run = await parts.runtime.get(id);
  if (!run) throw unknownRun(id);
  return run;
}

export async function subjectOf(call: Call, id: string, request?: Request): Promise<Subject> {
  const { runtime, loops } = call.parts;
  const run = await runNamed(call, id);
  const prepared = loops.get(run.task)?.prepared;
  const onFault = (error: unknown): void =>
    call.parts.telemetry.log.warn({ run: id, error: messageOf(error) }, "view failed");
  return { runtime, prepared, run, input: await runtime.input(id), request, lang: call.lang, onFault };
}

/** What the recipe shows beside a run or a request, and what can be downloaded. */
export async function shownWith(
  subject: Subject,
): Promise<Pick<z.output<typeof shapes.RunDetail>, "panels" | "outputs">> {
  const outputs = await outputsOf(subject);
  const panels = await panelsOf(subject, outputs);
  return { panels, outputs: outputs.map(({ name, label }) => ({ name, label })) };
}

export function listedRun({ parts, lang }: Call, run: Run): z.output<typeof shapes.Run> {
  return { ...run, cells: cellsOf(parts.loops.get(run.task)?.prepared, run, lang) };
}

export function listedRequest(request: Request, lang: Language): z.output<typeof shapes.Request> {
  const { id, run, step, status, kind, reason, priority, openedAt, tool, editable, retry, needs, answer, why } =
    request;
  const summary = summaryIn(request, lang);
  return {
    id,
    run,
    step,
    status,
    kind,
    reason,
    priority,
    summary,
    openedAt,
    tool,
    editable,
    retry,
    needs,
    answer,
    why: why && translate(why, lang, REFUSAL_WORDS),
  };
}

/** A problem with one of a loop's files or messages, in the caller's language. */
export function toldOf<Problem extends { message: string }>(
  { parts, lang }: Call,
  task: string,
  problem: Problem,
): Problem {
  return { ...problem, message: translate(problem.message, lang, parts.loops.get(task)?.prepared.recipe.translations) };
}
