import type { Request, Run } from "../runtime/views.js";
import { summaryIn } from "../runtime/wording.js";
import type { Config } from "./config.js";
import { commandToAnswer, fieldsAsked } from "./hints.js";
import { oneLine } from "./terminal.js";
import { reasonIn } from "./words.js";

export function itemOf({ id, task }: Pick<Run, "id" | "task">): string {
  return id.startsWith(`${task}/`) ? id.slice(task.length + 1) : id;
}

/** A run as `--json` prints it. */
export function runLine(run: Run): object {
  const { id, status, reason, rounds, result, detail, undone } = run;
  return {
    item: itemOf(run),
    run: id,
    status,
    reason,
    rounds,
    result,
    ...(detail === null ? {} : { detail }),
    ...(undone && { undone }),
  };
}

/** A request as `--json` prints it. */
export function requestLine(request: Request, { lang }: Config): object {
  const { id, run, kind, reason, priority } = request;
  return { request: id, run, kind, reason, priority, summary: summaryIn(request, lang) };
}

/** A request for people: what is asked, and the command that answers it. */
export function describeRequest(request: Request, config: Config): string {
  const { words } = config;
  const head = `[${words.priority[request.priority]}] ${request.run} · ${reasonIn(words, request.reason)}`;
  const lines = [
    summaryIn(request, config.lang),
    ...fieldsAsked(request, config.lang),
    commandToAnswer(request, config),
  ];
  return [head, ...lines.map(oneLine)].join("\n    ");
}
