import { LoopwrightError, messageOf } from "../../journal/errors.js";
import type { Task } from "../../runtime/context.js";
import { outputOf, scopeOf } from "../../runtime/ctx.js";
import type { Environment } from "../../runtime/environment.js";
import { rejection } from "../../runtime/outcome.js";
import { matches } from "../../runtime/permissions.js";
import { type Step, type StepSpec, Unwind } from "../../runtime/step.js";
import { task } from "../../runtime/task.js";
import { pause, sleepUntil } from "../../runtime/waiting.js";
import { worded } from "../../runtime/wording.js";
import { clip } from "../conversation.js";
import { Archive, type Diagnosis, type Gear, type Occasion, outOfStore, type Supply, warnOnce } from "../equipment.js";
import { Connection, type Listed, type Listing } from "./connection.js";
import type { McpResult } from "./result.js";
import { nameFor, policyFor, type Server } from "./settings.js";
import { connectionTo, effectOf, toolOf } from "./tools.js";

/** What a run saw of a server: how many tools, and the hash of their list in the archive. */
type Seen = { tools: number; list: string };

const REASON = "server_unavailable";
/** A server that is down for less than this is nobody's concern. */
const GRACE_MS = 3000;
/** While an older list will do, a server that is down does not hold up every turn. */
const REST_MS = 10_000;
const MAX_INSTRUCTIONS = 4000;

/** Waits before the next try. After a little while a person is told, and the tries go on, ever further apart. */
async function awaitRepair(step: Step, cause: string, key: string): Promise<void> {
  const waitedMs = step.now - step.begin().startedAt;
  if (waitedMs < GRACE_MS) return sleepUntil(step, step.now + Math.max(500, waitedMs), "timer", cause);
  await step.checkpoint();
  const summary = worded({ en: `Its tools cannot be listed. ${cause}`, zh: `无法列出工具。${cause}` });
  const asked = { kind: "escalation", reason: REASON, priority: "high", ...summary, retry: true } as const;
  const until = step.now + Math.min(300_000, Math.max(15_000, waitedMs));
  await pause(step, { ...step.want(step.path, key, asked, undefined), until });
}

/** The server's tools, or the last that it listed. With neither, the run waits: it never goes on with none. */
async function listingFor(step: Step, server: Server, canDoWithout: boolean): Promise<Listing | undefined> {
  const connection = connectionTo(server, step.slice.env);
  for (;;) {
    const key = step.slice.inbox.nextKey(step.path, `${REASON} ${server.name}`);
    const refusal = step.answerTo(step.path, key);
    if (refusal) throw new Unwind(step, rejection(refusal, REASON));
    const isResting = connection.failedAt !== undefined && performance.now() - connection.failedAt < REST_MS;
    if (isResting && (connection.known || canDoWithout)) return connection.known;
    try {
      return await connection.list();
    } catch (error) {
      if (connection.known || canDoWithout) return connection.known;
      await awaitRepair(step, messageOf(error), key);
    }
  }
}

/** The same for a caller that would rather go on without the server. */
function listingNow(step: Step, server: Server): Promise<Listing> {
  const connection = connectionTo(server, step.slice.env);
  return connection.list().catch((error: unknown) => {
    if (connection.known) return connection.known;
    throw new LoopwrightError("SERVER_UNAVAILABLE", messageOf(error));
  });
}

/** Names in the settings that no tool has. A misspelt one would leave its tool without the approval that was meant. */
function straysIn(server: Server, { tools }: Listing): string[] {
  const strays = server.policies.filter(([name]) => name !== "*" && !tools.some((each) => matches(name, each.name)));
  return strays.map(([name]) => `It has no tool "${name}", which its settings name.`);
}

/** The names by which definitions have picked a server's tools, for `doctor` to look up. */
const PICKED = new WeakMap<Server, Set<string>>();

function unknownPicks(server: Server, { tools }: Listing): Omit<Diagnosis, "check">[] {
  const names = tools.map(({ name }) => nameFor(server, name));
  const mend = `It has: ${clip(names.join(", "), 1000)}.`;
  return [...(PICKED.get(server) ?? [])]
    .filter((pattern) => pattern !== "*" && !names.some((name) => matches(pattern, name)))
    .map((pattern) => ({ status: "fault", detail: `It has no tool "${pattern}", which a loop uses.`, mend }));
}

/** One server, or some of its tools, as an agent draws on it. */
export class ServerSupply implements Supply<Seen> {
  readonly key: string;
  readonly origin: string;
  readonly #server: Server;
  readonly #patterns: readonly string[];

  constructor(server: Server, patterns: readonly string[] = ["*"]) {
    this.key = `mcp ${server.name}`;
    this.origin = JSON.stringify(server.address);
    this.#server = server;
    this.#patterns = patterns;
    PICKED.set(server, new Set([...(PICKED.get(server) ?? []), ...patterns]));
  }

  #chosen({ tools }: Listing): Listed[] {
    const server = this.#server;
    const byName = new Map(tools.map((listed) => [nameFor(server, listed.name), listed]));
    return [...byName].flatMap(([name, listed]) =>
      policyFor(server, listed.name) && this.#patterns.some((pattern) => matches(pattern, name)) ? [listed] : [],
    );
  }

  #warnings(listing: Listing): string[] {
    const none = this.#chosen(listing).length === 0 ? [`It offers no tool for ${this.#patterns.join(", ")}.`] : [];
    return [...this.#server.warnings, ...straysIn(this.#server, listing), ...none];
  }

  #warn(listing: Listing, readOnly: string | undefined): void {
    const warnings = this.#warnings(listing);
    if (readOnly && !this.#chosen(listing).some((listed) => effectOf(this.#server, listed) === "read"))
      warnings.push(`${readOnly} may only read, and none of its tools is known to. Give effect or trustAnnotations.`);
    for (const warning of warnings) warnOnce(`The MCP server "${this.#server.name}": ${warning}`);
  }

  async look({ step, archive, earlier, mayWait }: Occasion<Seen>): Promise<Seen | undefined> {
    const listing = await listingFor(step, this.#server, earlier !== undefined || !mayWait);
    if (!listing) return earlier;
    const list = await archive.keep(listing);
    if (list !== earlier?.list) this.#warn(listing, step.frame.readOnly);
    return { tools: listing.tools.length, list };
  }

  async unpack({ list }: Seen, archive: Archive, env: Environment): Promise<Gear> {
    const listing = await archive.fetch<Listing>(list);
    const tools = this.#chosen(listing).map((listed) => toolOf(this.#server, listed, env));
    const said = tools.length > 0 && listing.instructions && clip(listing.instructions.trim(), MAX_INSTRUCTIONS);
    return { tools, instructions: said ? `The server of the tools ${this.#server.prefix}* says:\n${said}` : undefined };
  }

  async examine(): Promise<Diagnosis[]> {
    const check = this.key;
    const connection = new Connection(this.#server);
    try {
      const listing = await connection.list();
      const effects = this.#chosen(listing).map((listed) => effectOf(this.#server, listed));
      const counts = [...new Set(effects)].map((kind) => `${effects.filter((each) => each === kind).length} ${kind}`);
      return [
        {
          check,
          status: "ok",
          detail: `It offers ${effects.length} tools${counts.length > 0 ? ": " : ""}${counts.join(", ")}.`,
        },
        ...this.#warnings(listing).map((detail): Diagnosis => ({ check, status: "warning", detail })),
        ...unknownPicks(this.#server, listing).map((fault) => ({ check, ...fault })),
      ];
    } catch (error) {
      const mend =
        "url" in this.#server.address ? "Start it, and check its url and headers." : "Try its command by hand.";
      return [{ check, status: "fault", detail: messageOf(error), mend }];
    } finally {
      await connection.close();
    }
  }
}

/** One tool for task code: a step that records how the server describes it, and then the call. */
export function callOf(server: Server, name: string, mayWait: boolean): Task<object, McpResult> {
  const describe: StepSpec = {
    kind: "step",
    source: `mcp ${server.name}`,
    async perform(step) {
      const { tools } = (await (mayWait ? listingFor(step, server, false) : listingNow(step, server))) as Listing;
      const listed = tools.findLast((each) => each.name === name);
      if (listed) return { status: "done", payload: await new Archive(step.slice.env).keep(listed) };
      const others = clip(tools.map((each) => each.name).join(", "), 1000);
      throw new LoopwrightError("UNKNOWN_TOOL", `The MCP server "${server.name}" has no "${name}". It has: ${others}.`);
    },
  };
  return task({
    name: nameFor(server, name),
    async run(args: object | undefined, ctx) {
      const scope = scopeOf(ctx);
      const { slice } = scope;
      const hash = await outputOf<string>(scope, scope.step("describe", describe));
      const listed = await outOfStore(slice, new Archive(slice.env).fetch<Listed>(hash));
      return outputOf<McpResult>(scope, scope.call("call", toolOf(server, listed, slice.env), args ?? {}, {}));
    },
  });
}
