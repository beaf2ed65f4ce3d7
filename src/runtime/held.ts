import { LoopwrightError } from "../journal/errors.js";
import type { Environment } from "./environment.js";

interface Closable {
  close(): Promise<void>;
}

// On the environment itself, since a user's file may have loaded another copy of this module.
const HELD = Symbol.for("loopwright.held");

function holdingsOf(env: Environment): { open: Map<string, Closable>; released: boolean } {
  const holder = env as Environment & { [HELD]?: ReturnType<typeof holdingsOf> };
  holder[HELD] ??= { open: new Map(), released: false };
  return holder[HELD];
}

/** Something that all of a runtime's runs share, such as a connection. It is made when first needed. */
export function heldBy<Held extends Closable>(env: Environment, key: string, make: () => Held): Held {
  const { open, released } = holdingsOf(env);
  if (released) throw new LoopwrightError("CLOSED", "The runtime is closed.");
  if (!open.has(key)) open.set(key, make());
  return open.get(key) as Held;
}

export async function releaseHeld(env: Environment): Promise<void> {
  const holdings = holdingsOf(env);
  holdings.released = true;
  await Promise.allSettled([...holdings.open.values()].map((held) => held.close()));
}
