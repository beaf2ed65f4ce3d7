import type { Environment } from "./environment.js";
import type { Worker } from "./worker.js";

/** Under this, a runtime makes an `Aside`. It is not part of the public API. */
export const ASIDE: unique symbol = Symbol.for("loopwright.aside");

/**
 * A second worker on a runtime's store, for the supervisor. It has its own slots and listener, obeys no switch, is on no
 * list of workers, and nobody who drains the runtime waits for it. It stops when the runtime does.
 */
export interface Aside {
  worker: Worker;
  /** The runtime's own, through which it acts on the other runs. */
  env: Environment;
}
