import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { LoopwrightError, type Pass, type Runtime, ToolFailure } from "../../index.js";
import type { Connect } from "./effects.js";
import type { BookingResult } from "./result.js";
import { serveStandIn } from "./stand-in/server.js";
import { Supplier } from "./supplier.js";

/** What a run records in place of a URL when it is given no supplier. */
export const STAND_IN = "stand-in";

async function startStandIn(file: string, runtime: Runtime | undefined): Promise<Supplier> {
  const token = randomUUID();
  const standIn = await serveStandIn({ file, runtime, token });
  standIn.unref();
  return new Supplier(standIn.url, token);
}

/** A run keeps the supplier that it began with: what was approved for the stand-in is never paid to a real one. */
export function connector(
  given: Supplier | undefined,
  standInFile: string,
  books: { standInStore?: Runtime },
): Connect {
  const file = resolve(standInFile);
  let standIn: Promise<Supplier> | undefined;
  return async (supplier) => {
    if (supplier === given?.url) return given;
    if (supplier !== STAND_IN)
      throw new ToolFailure(`This booking began with another supplier. Give --supplier ${supplier}`, {
        code: "SUPPLIER",
      });
    standIn ??= startStandIn(file, books.standInStore);
    return standIn;
  };
}

/** A forgotten flag must not fail bookings that are under way, so it is refused before any of them moves. */
export async function checkSupplier(
  { runtime, task }: Pick<Pass, "runtime" | "task">,
  given: string | undefined,
): Promise<void> {
  const statuses = ["queued", "running", "waiting", "escalated"] as const;
  const unfinished = (await Promise.all(statuses.map((status) => runtime.runs({ task, status })))).flat();
  const suppliers = new Map(unfinished.map(({ id, result }) => [(result as BookingResult | null)?.supplier, id]));
  const other = [...suppliers.keys()].find((supplier) => supplier !== undefined && supplier !== STAND_IN);
  if (other === undefined || (given !== undefined && suppliers.has(given))) return;
  const message = `${suppliers.get(other)} is under way with another supplier. Give --supplier ${other}, or another --store.`;
  throw new LoopwrightError("INVALID_OPTION", message);
}
