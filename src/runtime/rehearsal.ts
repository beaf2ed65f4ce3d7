import type { Json } from "../journal/json.js";
import type { Environment } from "./environment.js";
import type { Ledger } from "./ledger.js";

/** Under this, `open` takes a `Rehearsal`. It is not part of the public API. */
export const REHEARSAL: unique symbol = Symbol.for("loopwright.rehearsal");

/** What a tool's call is taken to have come to. */
export type StandIn = { output?: Json } | { error: string };

/** What makes a dry run one of many, each in a store of its own. */
export interface Rehearsal {
  /** Answers an approved call in place of its tool and its `preview`, or gives nothing to leave the call to them. */
  standIn(tool: string): StandIn | undefined;
  /** Where they all take their places at a provider, and count against its rate. */
  commons: Environment;
  /** The one limit on what they all spend. It takes the place of every daily cap. */
  ledger: Ledger | undefined;
}
