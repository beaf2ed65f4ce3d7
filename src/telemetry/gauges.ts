import type { Meter, ObservableGauge } from "@opentelemetry/api";
import type { Runtime } from "../runtime/runtime.js";
import { deadLetterCounts } from "../sources/dead-letters.js";
import type { SourceState } from "../sources/feeding.js";

/** The state of the store, read at each collection from its indexes. Every process that shares the store gives the same. */
export function observeStore(meter: Meter, runtime: Runtime, tasks: readonly string[]): void {
  const open = meter.createObservableGauge("loopwright.requests.open", {
    description: "Requests that await a person.",
  });
  const backlog = meter.createObservableGauge("loopwright.backlog", {
    description: "Runs that are due and wait for a worker.",
  });
  const age = meter.createObservableGauge("loopwright.backlog.age", {
    description: "How long the oldest of the backlog has been due.",
    unit: "s",
  });
  // A task whose last request was answered must show 0, and not its last figure.
  const asking = new Set(tasks);
  meter.addBatchObservableCallback(
    async (result) => {
      const counts = new Map((await runtime.requestCounts()).map(({ task, requests }) => [task, requests]));
      for (const task of counts.keys()) asking.add(task);
      for (const task of asking) result.observe(open, counts.get(task) ?? 0, { task });
      for (const task of tasks) {
        const { runs, since } = await runtime.backlog(task);
        result.observe(backlog, runs, { task });
        result.observe(age, since === null ? 0 : Math.max(0, Date.now() - since) / 1000, { task });
      }
    },
    [open, backlog, age],
  );
}

const STATES: readonly SourceState["state"][] = ["ok", "paused", "holding_back", "failing"];

/** The sources of this process's loops, and the dead letters that the store has for those loops. */
export function observeSources(
  meter: Meter,
  runtime: Runtime,
  loops: ReadonlyMap<string, { sources: { states(): SourceState[] } }>,
): void {
  const gauge = (name: string, description: string): ObservableGauge =>
    meter.createObservableGauge(name, { description });
  const state = gauge("loopwright.source.state", "1 for the state that a source is in, and 0 for the others.");
  const lag = gauge("loopwright.source.lag", "Messages or files that a source has not yet given.");
  const dead = gauge("loopwright.dead_letters", "Items that could not be taken in, and await a person.");
  const taken = meter.createObservableCounter("loopwright.source.taken", {
    description: "Messages and files taken in.",
  });
  meter.addBatchObservableCallback(
    async (result) => {
      const counts = await deadLetterCounts(runtime);
      for (const [task, { sources }] of loops) {
        result.observe(dead, counts.find((count) => count.task === task)?.letters ?? 0, { task });
        for (const each of sources.states()) {
          const labels = { task, source: each.name };
          for (const name of STATES) result.observe(state, Number(each.state === name), { ...labels, state: name });
          if (each.lag !== undefined) result.observe(lag, each.lag, labels);
          result.observe(taken, each.taken, labels);
        }
      }
    },
    [state, lag, dead, taken],
  );
}

export function observeProcess(meter: Meter): void {
  meter
    .createObservableCounter("process.cpu.time", { description: "CPU time of this process.", unit: "s" })
    .addCallback((result) => {
      for (const [mode, micros] of Object.entries(process.cpuUsage()))
        result.observe(micros / 1e6, { "cpu.mode": mode });
    });
  meter
    .createObservableUpDownCounter("process.memory.usage", {
      description: "Resident memory of this process.",
      unit: "By",
    })
    .addCallback((result) => result.observe(process.memoryUsage.rss()));
}
