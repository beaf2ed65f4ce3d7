import type { Conversation, ToolResult } from "../harness/conversation.js";
import { warnOnce } from "../harness/equipment.js";
import type { Model } from "../harness/model.js";
import { head, isLarge, pagingNote, resultOf, truncated } from "../harness/observe.js";
import type { CallPart, Reply } from "../harness/reply.js";
import { tool } from "../harness/tool.js";
import { ToolFailure } from "../harness/tool-contract.js";
import { type Toolbox, turnedDown } from "../harness/toolbox.js";
import { type JsonObject, plain } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { decided } from "../runtime/ctx.js";
import { blameFor, type Outcome } from "../runtime/outcome.js";
import { PAGING_TOOL } from "../runtime/permissions.js";
import type { Scope } from "../runtime/scope.js";
import { never } from "../runtime/step.js";
import { type Consult, SUMMARISER } from "./advisers.js";
import { shape } from "./shapes.js";
import type { Action, Disagreement, Trail } from "./trail.js";

export interface Observing {
  maxBytes: number;
  summarise: boolean;
  model: Model | undefined;
}

export interface Acted {
  actions: Action[];
  disagreements: Disagreement[];
  broken: string[];
}

/** What Observe records of each call. The result itself is in the call's own step. */
export interface Seen {
  tool: string;
  status: Action["status"];
  chars: number;
  cause?: string;
  /** For a call that was turned down, and so has no step. */
  code?: string;
  detail?: string;
  shown?: "truncated" | "summarised";
}

export const notRun = ({
  code = "CANCELLED",
  detail = "This call did not finish.",
}: Partial<Seen> = {}): Outcome<never> => turnedDown(code, detail);

/** The most of a result that a summariser is given. */
const SUMMARISED_BYTES = 60_000;
const PAGE = shape<{ result: string; offset: number }>(
  {
    type: "object",
    properties: { result: { type: "string" }, offset: { type: "integer", minimum: 0 } },
    required: ["result"],
  },
  ({ result, offset = 0 }) =>
    Number.isInteger(offset) && Number(offset) >= 0
      ? { result: String(result), offset: Number(offset) }
      : '"offset" must be a whole number.',
);

interface Surroundings {
  scope: Scope;
  conversation: Conversation;
  trail: Trail;
  consult: Consult;
  goal: string;
}

/** Act and Observe: runs a turn's calls, and decides what the model sees of their results. */
export class Hands {
  readonly #around: Surroundings;
  readonly #observing: Observing;
  #toolbox: Toolbox;
  /** Every result in full, by its id. A replay fills it again from the journal. */
  readonly #whole = new Map<string, string>();
  /** The tools that came from skills and servers. */
  readonly #lent = new Set<string>();
  #lastCalls: readonly CallPart[] = [];

  constructor(around: Surroundings, toolbox: Toolbox, observing: Observing) {
    this.#around = around;
    this.#observing = observing;
    this.#toolbox = toolbox;
    around.conversation.offer(toolbox.offeredIn(around.scope));
  }

  get toolList(): string {
    return this.#toolbox
      .offeredIn(this.#around.scope)
      .map(({ name, description = "" }) => `${name}: ${description}`)
      .join("\n");
  }

  /** Replaces the tools that skills and servers have lent. One of the agent's own keeps its name. */
  borrow(tasks: readonly AnyTask[]): void {
    const { scope, conversation } = this.#around;
    const own = this.#toolbox.without(this.#lent);
    this.#lent.clear();
    const taken = tasks.filter(({ name }) => {
      if (!own.get(name) && !this.#lent.has(name)) return this.#lent.add(name);
      warnOnce(`${scope.name} already has a tool named ${name}, so the one from a skill or server is left out.`);
      return false;
    });
    this.#toolbox = own.with(taken, scope.name);
    conversation.offer(this.#toolbox.offeredIn(scope));
  }

  /** All of a turn's results together take at most half of the context, so that they always fit. */
  #bytesEach(calls: number): number {
    return Math.max(
      200,
      Math.min(this.#observing.maxBytes, Math.floor((this.#around.conversation.room * 3) / 2.5 / calls)),
    );
  }

  /** Offered only once something has been cut or compacted, so that most agents' tools never change. */
  offerPaging(): void {
    if (this.#toolbox.get(PAGING_TOOL) || this.#whole.size === 0) return;
    this.#toolbox = this.#toolbox.with([this.#pager()], "An agent");
    this.#around.conversation.offer(this.#toolbox.offeredIn(this.#around.scope));
  }

  #pager(): AnyTask {
    const run = ({ result, offset }: { result: string; offset: number }): string => {
      const whole = this.#whole.get(result);
      if (whole === undefined) throw new ToolFailure(`There is no result "${result}".`, { code: "NOT_FOUND" });
      const page = head(whole.slice(offset), Math.max(50, this.#bytesEach(this.#lastCalls.length) - 120));
      const next = offset + page.length;
      return `${page.toWellFormed()}\n${next < whole.length ? `[More from offset ${next} of ${whole.length}.]` : "[The end.]"}`;
    };
    return tool({
      name: PAGING_TOOL,
      description: "Reads part of an earlier result, by its id.",
      input: PAGE,
      effect: "read",
      run,
    });
  }

  async act(turn: number, reply: Reply): Promise<Acted> {
    const { scope, trail, conversation } = this.#around;
    const calls = reply.content.filter((part) => part.type === "tool-call");
    this.#lastCalls = calls;
    const observed = scope.recordOf(`observe ${turn}`)?.ended?.payload as Seen[] | undefined;
    // What the journal says of a call stands, whatever tools and limits a deploy has brought since.
    const run = async (call: CallPart, index: number): Promise<Outcome<unknown>> => {
      const step = `act ${turn}.${index + 1}`;
      const record = scope.recordOf(step);
      // A revisit is for finding the call's tool, so it must go by way of the toolbox.
      if (record?.ended && scope.slice.playback.revisit) return this.#toolbox.run(scope, step, call, index);
      if (record?.ended) return scope.step(step, { kind: record.kind, perform: never });
      if (observed) return notRun(observed[index]);
      const isRepeat = !record && trail.isStale(call.name, this.#toolbox.argumentsOf(call));
      if (isRepeat)
        return turnedDown(
          "REPEATED",
          "This call was not run: it has been made already, and nothing has changed since.",
        );
      return this.#toolbox.run(scope, step, call, index);
    };
    const outcomes = await Promise.all(calls.map(run));
    const actions = calls.map((call, index) =>
      trail.add(
        `${turn}.${index + 1}`,
        call.name,
        this.#toolbox.argumentsOf(call),
        outcomes[index] as Outcome<unknown>,
      ),
    );
    conversation.addCalls(reply, await this.#observe(turn, actions, outcomes));
    const malformed = actions.filter(
      ({ tool, code }) => code === "INVALID_OUTPUT" && trail.malformed(tool) >= 2 && this.#toolbox.get(tool)?.fallback,
    );
    return {
      actions,
      disagreements: this.#noteFacts(actions),
      broken: [...new Set(malformed.map(({ tool }) => tool))],
    };
  }

  #noteFacts(actions: readonly Action[]): Disagreement[] {
    const { trail } = this.#around;
    return actions.flatMap((action) => {
      const task = this.#toolbox.get(action.tool);
      if (action.novel && task?.writes.length) trail.forget();
      if (action.status !== "success" || !task?.facts) return [];
      return trail.claim(
        action,
        plain(task.facts(action.output as never, action.input as never), `The facts of ${action.tool}`) as JsonObject,
      );
    });
  }

  async #observe(
    turn: number,
    actions: readonly Action[],
    outcomes: readonly Outcome<unknown>[],
  ): Promise<ToolResult[]> {
    const { scope, consult, goal } = this.#around;
    const { summarise, model } = this.#observing;
    const bytes = this.#bytesEach(actions.length);
    const results = actions.map(({ id, tool }, index) => ({
      ...resultOf(outcomes[index] as Outcome<unknown>, this.#toolbox.get(tool)?.present),
      id,
    }));
    const seen = await decided(scope, `observe ${turn}`, "observe", () =>
      actions.map(({ tool, status, code, detail }, index): Seen => {
        const { text, isError } = results[index] as ToolResult;
        const shown = !isLarge(text, bytes) ? undefined : summarise && !isError ? "summarised" : "truncated";
        return {
          tool,
          status,
          chars: text.length,
          cause: code && blameFor(code, undefined).cause,
          shown,
          ...(scope.recordOf(`act ${turn}.${index + 1}`) ? {} : { code, detail }),
        };
      }),
    );
    for (const { id, text } of results) this.#whole.set(id, text);
    if (seen.some(({ shown }) => shown)) this.offerPaging();
    const show = async (result: ToolResult & { id: string }, index: number): Promise<ToolResult> => {
      const { id, text } = result;
      const question = (): string =>
        `The goal: ${goal}\n\nThe material:\n${truncated(text, undefined, Math.min(SUMMARISED_BYTES, 2 * (model?.contextTokens ?? this.#around.conversation.room)))}`;
      const summary =
        seen[index]?.shown === "summarised"
          ? await consult(`summarise ${id}`, SUMMARISER, question(), model)
          : undefined;
      return {
        ...result,
        text: summary
          ? `In summary: ${head(summary, bytes / 2)}\n${pagingNote(text, id, 0)}`
          : truncated(text, id, bytes),
      };
    };
    return Promise.all(results.map(show));
  }

  /** Switches the broken tools; for a rule that names none, those that failed by their own fault. A read is then made again; an effect has happened. */
  async switchToFallbacks(turn: number, actions: readonly Action[], broken: readonly string[]): Promise<string[]> {
    const { scope, trail } = this.#around;
    const isAtFault = ({ tool, code = "" }: Action): boolean =>
      blameFor(code, undefined).cause === "system" && (broken.length === 0 || broken.includes(tool));
    const failed = actions.filter(
      (action) => action.status === "failure" && isAtFault(action) && this.#toolbox.get(action.tool)?.fallback,
    );
    const reads = failed.filter(({ tool }) => this.#toolbox.get(tool)?.effect === "read");
    for (const name of new Set(failed.map(({ tool }) => tool))) this.#toolbox = this.#toolbox.switched(name);
    const again = async (action: Action): Promise<[Action, Outcome<unknown>]> => {
      const index = actions.indexOf(action);
      return [
        action,
        await this.#toolbox.run(scope, `act ${turn}.${index + 1} again`, this.#lastCalls[index] as CallPart, index),
      ];
    };
    return (await Promise.all(reads.map(again))).map(([{ id, tool, input }, outcome]) => {
      const { text } = resultOf(outcome);
      trail.add(id, tool, input, outcome);
      this.#whole.set(id, text);
      return `${tool} now uses another source, which gave: ${truncated(text, undefined, this.#bytesEach(reads.length + 1))}`;
    });
  }
}
