import { LoopwrightError } from "../journal/errors.js";
import type { RunStatus } from "../journal/events.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Run } from "../runtime/views.js";
import { unknownRun } from "../runtime/worker.js";
import type { Config } from "./config.js";
import { explain, printWhy, type Questions } from "./explain.js";
import { command } from "./hints.js";
import { describeRequest, requestLine, runLine } from "./listing.js";
import { clip, oneLine, print, printJson, quoted, table, timeOf } from "./terminal.js";
import { describeEvent } from "./timeline.js";
import { countIn, EXIT, usageError } from "./usage.js";
import { reasonIn } from "./words.js";

const PAGE = 1000;

export async function tasksIn(runtime: Runtime): Promise<string[]> {
  return [...new Set((await runtime.stats()).map(({ task }) => task))];
}

/** A run by its id, or by its item's id if only one loop has that. */
export async function findRun(runtime: Runtime, given: string): Promise<Run> {
  const exact = await runtime.get(given);
  if (exact) return exact;
  const tasks = await tasksIn(runtime);
  const found = (await Promise.all(tasks.map((task) => runtime.get(`${task}/${given}`)))).filter(
    (run) => run !== undefined,
  );
  if (found.length > 1)
    throw usageError(`Several runs are called ${given}. Give one of: ${found.map(({ id }) => id).join(", ")}.`);
  if (!found[0]) throw unknownRun(given);
  return found[0];
}

export async function runs(
  runtime: Runtime,
  config: Config,
  filter: { task?: string; status?: string; limit?: string },
): Promise<number> {
  const { words } = config;
  let left = countIn(filter.limit, "--limit") ?? Number.POSITIVE_INFINITY;
  const query = {
    task: filter.task,
    status: filter.status as RunStatus | undefined,
    newestFirst: filter.limit !== undefined,
  };
  let allDone = true;
  for (let after: string | undefined; left > 0; ) {
    const page = await runtime.runs({ ...query, after, limit: Math.min(PAGE, left) });
    if (page.length === 0) {
      if (after === undefined && !config.json) print(words.noRuns);
      break;
    }
    const { run, status, reason, rounds, updated } = words.column;
    const rows = page.map((each) => [
      each.id,
      words.status[each.status],
      reasonIn(words, each.reason),
      String(each.rounds),
      timeOf(each.updatedAt),
    ]);
    if (config.json) for (const each of page) printJson(runLine(each));
    else print(table([[run, status, reason, rounds, updated], ...rows], [3]));
    allDone &&= page.every((each) => each.status === "done");
    [after, left] = [page.at(-1)?.id, left - page.length];
  }
  return config.strict && !allDone ? EXIT.notDone : EXIT.ok;
}

export async function show(runtime: Runtime, config: Config, given: string, questions: Questions): Promise<number> {
  const { words, verbose } = config;
  const run = await findRun(runtime, given);
  if (run.pruned && Object.keys(questions).length > 0)
    throw new LoopwrightError("RUN_PRUNED", `The history of run ${run.id} was pruned, so it cannot be explained.`);
  if (Object.keys(questions).length > 0) return explain(runtime, config, run.id, questions).then(() => EXIT.ok);
  const width = verbose ? 100_000 : Math.max(100, process.stdout.columns ?? 200);
  if (!config.json)
    print(`${oneLine(`${run.id}  ${words.status[run.status]}  ${reasonIn(words, run.reason)}`.trimEnd())}\n`);
  for (let after = 0; ; ) {
    const events = await runtime.events(run.id, { after, limit: PAGE });
    for (const event of events) {
      const text = config.json ? undefined : describeEvent(event, verbose);
      if (config.json) printJson({ run: run.id, ...event });
      else if (text !== undefined) print(clip(`${timeOf(event.at)}  ${event.path && `${event.path}: `}${text}`, width));
    }
    if (events.length < PAGE) break;
    after = events.at(-1)?.seq ?? after;
  }
  if (config.json) return EXIT.ok;
  if (run.result !== null) print(`\n${words.result}: ${JSON.stringify(run.result, null, 2)}`);
  if (run.usage.turns > 0)
    print(
      words.spent(run.usage.turns, run.usage.tokens) + (run.usage.usd > 0 ? words.cost(run.usage.usd.toFixed(4)) : ""),
    );
  const open = await runtime.requests({ run: run.id });
  if (open.length > 0)
    printWhy(
      await runtime.events(run.id),
      config,
      open.map(({ id }) => id),
    );
  for (const request of open) print(`\n${describeRequest(request, config)}`);
  return EXIT.ok;
}

export async function requests(
  runtime: Runtime,
  config: Config,
  options: { task?: string; sheet?: string },
): Promise<number> {
  const { task, sheet } = options;
  const open = await runtime.requests({ task });
  if (sheet !== undefined && !config.dryRun) await (await import("./sheet.js")).writeSheet(sheet, open, config);
  if (config.json) for (const request of open) printJson(requestLine(request, config));
  else if (sheet !== undefined)
    print(
      config.dryRun
        ? config.words.dryRun
        : config.words.sheetWritten(sheet, open.length, command(config, "answer", "--file", quoted(sheet))),
    );
  else print(open.map((request) => describeRequest(request, config)).join("\n") || config.words.noRequests);
  return config.strict && open.length > 0 ? EXIT.notDone : EXIT.ok;
}
