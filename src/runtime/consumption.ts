import { totalmem } from "node:os";

const rounded = (value: number): number => Math.round(value * 1000) / 1000;

/** What this process takes of its machine. */
export class Consumption {
  #cpu = process.cpuUsage();
  #at = performance.now();

  /** CPU is an average since the last reading. */
  async read(): Promise<{ cpu: number; memoryBytes: number; memoryShare: number }> {
    const heap = (await import("node:v8")).getHeapStatistics();
    const { user, system } = process.cpuUsage(this.#cpu);
    const elapsedMs = Math.max(1, performance.now() - this.#at);
    [this.#cpu, this.#at] = [process.cpuUsage(), performance.now()];
    const memoryBytes = process.memoryUsage.rss();
    // With no limit, it is 0 on some systems and 2^64 on others.
    const limit = Math.min(process.constrainedMemory() || Number.POSITIVE_INFINITY, totalmem());
    return {
      cpu: rounded((user + system) / 1000 / elapsedMs),
      memoryBytes,
      memoryShare: rounded(Math.max(heap.used_heap_size / heap.heap_size_limit, memoryBytes / limit)),
    };
  }
}
