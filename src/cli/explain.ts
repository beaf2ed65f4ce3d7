import { leadingTo, trace, type Visit } from "../graph/trace.js";
import { type Difference, diff } from "../journal/changes.js";
import type { JournalEvent } from "../journal/events.js";
import type { Runtime } from "../runtime/runtime.js";
import { summaryIn } from "../runtime/wording.js";
import type { Config } from "./config.js";
import { clip, oneLine, print, printJson, timeOf } from "./terminal.js";
import { describeEdge } from "./timeline.js";
import { usageError } from "./usage.js";
import { reasonIn } from "./words.js";

export interface Questions {
  why?: string | true;
  input?: string;
  diff?: string[];
  changes?: boolean;
}

const LISTED = 30;

function say({ verbose }: Config, line: string): void {
  const indent = line.length - line.trimStart().length;
  print(" ".repeat(indent) + (verbose ? oneLine(line.trim()) : clip(line.trim(), 240)));
}

/** A step by its path, or by its own name if only one has that. */
function findStep(events: readonly JournalEvent[], given: string): JournalEvent {
  const begun = new Map(
    events.flatMap((event) => (event.type === "step.started" ? [[event.path, event] as const] : [])),
  );
  const near = begun.has(given) ? [given] : [...begun.keys()].filter((path) => path.endsWith(`/${given}`));
  if (near.length === 1) return begun.get(near[0] as string) as JournalEvent;
  const nodes = trace(events).map(({ step }) => step);
  const choices = near.length > 0 ? near : nodes.length > 0 ? nodes : [...begun.keys()];
  const list =
    choices
      .slice(0, LISTED)
      .map((path) => `"${path}"`)
      .join(", ") + (choices.length > LISTED ? ", …" : "");
  throw usageError(
    `${near.length > 0 ? "Several steps are called" : "No input is recorded for"} "${given}". ${list ? `Give one of: ${list}.` : "No step has begun."}`,
  );
}

function printDifferences(differences: readonly Difference[], config: Config): void {
  for (const { path, before, after } of differences) {
    const sign = before === undefined ? "+" : after === undefined ? "-" : "~";
    const values = [before, after].filter((value) => value !== undefined).map((value) => JSON.stringify(value));
    say(
      config,
      `  ${sign} ${path && `${path}: `}${values.map((value) => (config.verbose ? value : clip(value, 100))).join(" → ")}`,
    );
  }
}

function printWay(way: readonly Visit[], config: Config): void {
  const { words } = config;
  for (const { step, status, detail, read = {}, edges = [], missing = [] } of way) {
    say(config, `  ${[step, status && words.status[status], detail].filter(Boolean).join(" · ")}`);
    for (const [name, value] of Object.entries(read)) say(config, `    ${name} = ${JSON.stringify(value)}`);
    for (const each of missing)
      say(config, `    ${words.without(each.node, each.status)}${each.detail && `: ${each.detail}`}`);
    for (const edge of edges) say(config, `    ${describeEdge(edge, words)}`);
  }
}

/** For each request, or only for those that are open: the way through the graphs that led to it. */
export function printWhy(events: readonly JournalEvent[], config: Config, only?: readonly string[]): void {
  const { words, json, lang } = config;
  const asked = events.flatMap((event) =>
    event.type === "request.opened" && (!only || only.includes(event.request)) ? [event] : [],
  );
  if (asked.length === 0 && !only && !json) print(words.nobodyAsked);
  for (const event of json ? asked : asked.slice(0, LISTED)) {
    const visits = trace(events.filter(({ seq }) => seq < event.seq));
    // A request about the whole run, such as for a broken invariant, follows from all that went before.
    const way = event.path === "" ? visits : leadingTo(visits, event.path);
    const { request, path: step, reason } = event;
    if (json) printJson({ request, step, reason, summary: summaryIn(event, lang), way });
    if (json || (only && way.length === 0)) continue;
    print(`\n${words.why(request)}`);
    printWay(way, config);
    say(config, `  ${[step, reasonIn(words, reason), summaryIn(event, lang)].filter(Boolean).join(" · ")}`);
  }
}

/** Answers what `show` was asked in place of printing the timeline. */
export async function explain(runtime: Runtime, config: Config, run: string, questions: Questions): Promise<void> {
  const { json, words } = config;
  if (Object.keys(questions).length > 1) throw usageError("Give one of --why, --input, --diff and --changes.");
  if (questions.changes) {
    for (const change of await runtime.changes(run)) {
      if (json) printJson({ run, ...change });
      else {
        say(config, `${timeOf(change.at)}  ${change.id}  ${change.name}`);
        printDifferences(change.diff, config);
      }
    }
    return;
  }
  const events = await runtime.events(run);
  if (questions.why === true) printWhy(events, config);
  else if (questions.why !== undefined) {
    const step = findStep(events, questions.why).path;
    const way = leadingTo(trace(events), step);
    if (json) printJson({ step, way });
    else printWay(way, config);
  } else if (questions.input !== undefined) {
    const { path: step, payload: input = null } = findStep(events, questions.input);
    if (json) printJson({ step, input });
    else print(JSON.stringify(input, null, 2));
  } else {
    const [first, second, ...rest] = questions.diff ?? [];
    if (first === undefined || second === undefined || rest.length > 0)
      throw usageError('--diff takes two nodes, as in: --diff write "write 2"');
    const differences = diff(findStep(events, first).payload, findStep(events, second).payload);
    if (json) for (const each of differences) printJson(each);
    else if (differences.length === 0) print(words.sameInput);
    else printDifferences(differences, config);
  }
}
