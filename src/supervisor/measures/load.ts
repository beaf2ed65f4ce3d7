import type { Journal } from "../../runtime/environment.js";
import { listWorkers } from "../../runtime/presence.js";
import type { Load } from "./shapes.js";

/** The load of the loops that `choose` picks, given those that workers serve. */
export async function loadOf(journal: Journal, choose: (served: string[]) => Iterable<string>): Promise<Load[]> {
  const now = journal.clock.now();
  const alive = (await listWorkers(journal)).filter(({ state }) => state !== "gone");
  const describe = async (loop: string): Promise<Load> => {
    const { runs, since } = await journal.store.backlog(loop, now);
    const own = alive.filter(({ loops }) => loops.includes(loop));
    const sum = (of: "slots" | "busy" | "cpu" | "memoryBytes"): number =>
      own.reduce((total, worker) => total + worker[of], 0);
    const isServed = own.length > 0;
    return {
      loop,
      backlog: runs,
      backlogMs: now - (since ?? now),
      workers: own.length,
      slots: sum("slots"),
      busy: sum("busy"),
      cpu: isServed ? sum("cpu") : null,
      memoryBytes: isServed ? sum("memoryBytes") : null,
      memoryShare: isServed ? Math.max(...own.map(({ memoryShare }) => memoryShare)) : null,
    };
  };
  return Promise.all([...new Set(choose(alive.flatMap(({ loops }) => loops)))].map(describe));
}
