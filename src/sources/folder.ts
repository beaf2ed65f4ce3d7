import { mkdir } from "node:fs/promises";
import { codeOf } from "../journal/errors.js";
import { checkKeys, type Duration, misuse, positiveMs } from "../runtime/definition.js";
import type { OwnFeed, OwnInlet } from "./feeding.js";
import { extensionsOf } from "./items.js";
import { type Scan, Scanner } from "./scanner.js";
import { baseOf, type Source, type SourceOptions } from "./source.js";

export interface FolderOptions extends Omit<SourceOptions, "map"> {
  /** It is made, with a warning, if it is missing. */
  path: string;
  /** The longest time between two scans, for shares that send no events. Default: `"10s"`. */
  every?: Duration;
}

type Watching = Source & { watched: readonly string[] };

const SETTLING_MS = 250;
/** A file that never stops changing keeps execution waiting for only so many scans. */
const STARTING_SCANS = 60;

/** The folders that these sources watch, which a recipe may clear. */
export const watchedBy = (sources: readonly Source[]): string[] =>
  sources.flatMap((source) => (source as Partial<Watching>).watched ?? []);

/** Watches files and folders. `tell` hears of each scan once its files are in, and may throw to show as failing. */
export async function watchFiles(
  inlet: OwnInlet,
  paths: readonly string[],
  everyMs: number,
  tell: (scan: Scan, scanner: Scanner) => void,
): Promise<OwnFeed> {
  const scanner = new Scanner(paths, extensionsOf(inlet.prepared));
  let timer: NodeJS.Timeout | undefined;
  let dueAt = Number.POSITIVE_INFINITY;
  // Files settle in real time, whatever the runtime's clock says.
  const wakeWithin = (ms: number): void => {
    if (performance.now() + ms >= dueAt || inlet.signal.aborted) return;
    clearTimeout(timer);
    [timer, dueAt] = [setTimeout(inlet.wake, ms), performance.now() + ms];
  };
  const stopWatching = await scanner.watch(() => wakeWithin(100));
  let [scans, isStarting] = [0, true];
  return {
    nextAt: null,
    bringsNews: true,
    get isStarting() {
      return isStarting;
    },
    async look() {
      dueAt = Number.POSITIVE_INFINITY;
      const scan = await scanner.scan(true);
      await inlet.takePaths(scan.files).catch((error) => {
        scanner.forget();
        throw error;
      });
      isStarting &&= scanner.settling && scans++ < STARTING_SCANS;
      tell(scan, scanner);
      wakeWithin(scanner.settling ? SETTLING_MS : everyMs);
      return inlet.now() + everyMs;
    },
    close() {
      clearTimeout(timer);
      return stopWatching();
    },
  };
}

/** Takes in each file that appears or changes in a folder, once it has stopped changing. */
export function folder(options: FolderOptions): Source {
  checkKeys(options, ["name", "backlog", "path", "every"], "folder");
  const { path, backlog = 100_000 } = options;
  if (typeof path !== "string" || path === "") throw misuse("folder needs a path.");
  const everyMs = positiveMs(options.every ?? "10s", "folder: every");
  const source: Watching = {
    ...baseOf("folder", { ...options, backlog }),
    watched: [path],
    async open(given) {
      const inlet = given as OwnInlet;
      if (inlet.prepared.recipe.take) throw misuse(`${inlet.task} does not read files, so it cannot watch ${path}.`);
      // Any other trouble, such as a share that is away, shows in the scan and may pass.
      const made = await mkdir(path, { recursive: true }).catch((error) => {
        if (codeOf(error) === "EEXIST") throw misuse(`${path} is a file. Give a folder to watch.`);
      });
      if (made) inlet.warn(`There was no folder ${path}, so it was made.`);
      return watchFiles(inlet, [path], everyMs, ({ problems, ignored }, { trouble }) => {
        if (trouble) throw new Error(`${trouble.file}: ${trouble.message}`);
        for (const { file, message } of problems) inlet.warn(`${file}: ${message}`);
        for (const file of ignored) inlet.warn(`Skipped ${file}: this loop does not read that kind of file.`);
      });
    },
  };
  return source;
}
