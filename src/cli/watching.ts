import { codeOf, messageOf } from "../journal/errors.js";
import { systemClock } from "../runtime/clock.js";
import { HEARSAY } from "../runtime/hearsay.js";
import type { Runtime } from "../runtime/runtime.js";
import type { OwnInlet } from "../sources/feeding.js";
import { watchFiles } from "../sources/folder.js";
import type { Prepared } from "../sources/intake.js";
import { LoopSources } from "../sources/loop-sources.js";
import type { Host } from "../sources/reception.js";
import type { Source } from "../sources/source.js";
import { isWebhook } from "../sources/webhook.js";
import { observeSources } from "../telemetry/gauges.js";
import type { DoorTelemetry } from "../telemetry/telemetry.js";
import type { Config } from "./config.js";
import type { Progress } from "./progress.js";
import { oneLine } from "./terminal.js";
import type { ToldPasses } from "./told-passes.js";

interface Watch {
  runtime: Runtime;
  prepared: Prepared;
  told: ToldPasses;
  progress: Progress;
  config: Config;
  signal: AbortSignal;
  telemetry: DoorTelemetry | undefined;
}

/** No source in a config file can have this name. */
const INPUTS = "(inputs)";

/** The command's own inputs. A later file may call off what an earlier one queued, so only a vast backlog holds it back. */
function inputSource({ told, config }: Watch, inputs: readonly string[]): Source {
  return {
    name: INPUTS,
    kind: "folder",
    backlog: 1_000_000,
    open: (inlet) => watchFiles(inlet as OwnInlet, inputs, config.intervalMs, (scan) => told.tell(scan)),
  };
}

function hostOf({ runtime, prepared, told, progress }: Watch, sources: readonly Source[], onFiles: () => void): Host {
  const { passes } = told;
  return {
    runtime,
    prepared,
    passes,
    now: Date.now,
    takeFiles: (files) =>
      passes.inTurn(async () => {
        await passes.prepare();
        return told.takeIn(files).finally(onFiles);
      }),
    log(_level, { source, letter, error, warning }, message) {
      // A file's problems have been named as it went in.
      if (letter && sources.find(({ name }) => name === source)?.kind === "folder") return;
      const parts = [source, letter ? `${message} ${letter}` : warning ? undefined : message, error ?? warning];
      progress.say(oneLine(parts.filter(Boolean).join(": ")));
    },
  };
}

/** Keeps a loop's inputs and sources at work, and closes a pass whenever the work has come to rest. */
export async function keepWatching(watch: Watch, inputs: readonly string[], given: readonly Source[]): Promise<void> {
  const { runtime, told, progress, config, signal } = watch;
  let [wake, woken, hasNewFiles] = [(): void => {}, false, false];
  const alarm = (): void => {
    woken = true;
    wake();
  };
  for (const { name } of given.filter(isWebhook)) progress.say(config.words.needsServer(name));
  const all = [...(inputs.length > 0 ? [inputSource(watch, inputs)] : []), ...given.filter((each) => !isWebhook(each))];
  const host = hostOf(watch, all, () => {
    hasNewFiles = true;
    alarm();
  });
  const sources = new LoopSources(host, all, systemClock);
  if (watch.telemetry)
    observeSources(watch.telemetry.meter, runtime, new Map([[host.prepared.task.name, { sources }]]));
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopped ??= sources.close().then(() => runtime.stop());
    alarm();
    return stopped;
  };
  runtime.watch(
    ({ type }) => ["run.created", "signal.received", "run.ended", "run.suspended"].includes(type) && alarm(),
  );
  runtime[HEARSAY].moves.add(() => told.passes.eventful && alarm());
  try {
    await sources.open();
    const started = signal.aborted ? undefined : sources.start();
    signal.addEventListener("abort", stop);
    await started;
    for (let first = true; !signal.aborted; ) {
      [woken, hasNewFiles] = [false, false];
      try {
        await told.passes.inTurn(() => told.passes.prepare());
        const timeUp = AbortSignal.timeout(Math.ceil(config.intervalMs));
        await runtime.drain({ signal: timeUp });
        await told.passes.inTurn(async () => {
          // Files that came in meanwhile are worked on first, so that one summary has them.
          if (signal.aborted || (hasNewFiles && !timeUp.aborted)) return;
          if (first || told.passes.eventful) await told.close();
          first = false;
        });
      } catch (error) {
        if (codeOf(error) !== "STORE_UNAVAILABLE") throw error;
        progress.say(messageOf(error));
      }
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, woken ? 100 : config.intervalMs);
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  } finally {
    await stop();
  }
}
