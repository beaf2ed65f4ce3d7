import type pg from "pg";
import type { PgBoss } from "pg-boss";
import { codeOf, LoopwrightError } from "../errors.js";

export interface Drivers {
  pg: typeof pg;
  PgBoss: typeof PgBoss;
}

/** They are optional peers, so that the embedded store needs neither. */
export async function loadDrivers(): Promise<Drivers> {
  try {
    const [driver, queue] = await Promise.all([import("pg"), import("pg-boss")]);
    return { pg: driver.default, PgBoss: queue.PgBoss };
  } catch (cause) {
    if (codeOf(cause) !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new LoopwrightError(
      "UNSUPPORTED_STORE",
      "A postgres:// store needs two more packages. Install them beside loopwright: npm install pg@8.23.1 pg-boss@12.40.0",
    );
  }
}
