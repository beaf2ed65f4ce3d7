import type { JournalEvent } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import type { Vault } from "../journal/secrets.js";
import type { Delivery, OutsideEvent, Store } from "../journal/store.js";
import type { CapsInForce } from "./caps.js";
import type { Clock } from "./clock.js";
import type { Schema } from "./schema.js";
import type { Switchboard } from "./switchboard.js";
import type { ToolsSeen } from "./tools-seen.js";

/** What happens in this process, as it happens. Streamed text is shown and never stored. */
export type Activity = { run: string; task: string } & (
  | JournalEvent
  | { type: "text"; path: string; source: string; text: string }
);

/** What may be called. A name or value that ends in `*` stands for everything that begins so. */
export interface Allowance {
  tools: readonly string[];
  /** By tool: for each kind of data, the values that its calls may touch. The tool's `scope` says what a call touches. */
  scope?: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;
}

/** A call must be allowed by the run's role and by every task around it that is listed. */
export interface Permissions {
  /** Once there are roles, a run with none has the role `default`, and without that may call nothing. */
  roles?: Readonly<Record<string, Allowance>>;
  /** By the name of a task, agent or loop. */
  tasks?: Readonly<Record<string, Allowance>>;
}

/** Everything that a run takes from the world, so that a test can supply its own. */
export interface Environment {
  store: Store;
  vault: Vault;
  clock: Clock;
  random: () => number;
  dryRun: boolean;
  /** The run is an exported one, and there is no store. */
  replaying?: boolean;
  /** The dry run is a trial of an eval. */
  rehearsal?: Rehearsal;
  /** Other machines execute runs too, and one that was taken for dead may not be. */
  fleet?: boolean;
  environment?: string;
  permissions?: Permissions;
  caps?: CapsInForce;
  toolsSeen?: ToolsSeen;
  switches: Switchboard;
  notify: (activity: Activity) => void;
  /** Creates a separate run, unless that id exists. */
  startRun: (
    task: { name: string; input?: Schema },
    id: string,
    input: Json | undefined,
    from: { parent: string; role?: string },
  ) => Promise<void>;
}

/** What a tool's call is taken to have come to. */
export type StandIn = { output?: Json } | { error: string };

/** What makes a dry run one of many, each in a store of its own. */
export interface Rehearsal {
  /** Answers an approved call in place of its tool and its `preview`, or gives nothing to leave the call to them. */
  standIn(tool: string): StandIn | undefined;
  /** Where they all take their places at a provider, and count against its rate. */
  commons: Environment;
  /** Whose cap is the one limit on what they all spend. It takes the place of every daily cap. */
  payer: { env: Environment; loop: string } | undefined;
}

/** Under this, `open` takes a `Rehearsal`. It is not part of the public API. */
export const REHEARSAL: unique symbol = Symbol.for("loopwright.rehearsal");

/** What a store is read with. */
export type Journal = Pick<Environment, "store" | "clock">;

/** Under this, a runtime has its environment. It is not part of the public API. */
export const ENVIRONMENT: unique symbol = Symbol.for("loopwright.environment");

/** Appends an event from outside, and tells this process's listeners of all that it added. */
export async function deliver(env: Environment, run: string, event: OutsideEvent, dedupe?: string): Promise<Delivery> {
  const { as, task = "", events } = await env.store.deliver(run, event, dedupe);
  for (const each of events) env.notify({ run, task, ...each });
  return as;
}
