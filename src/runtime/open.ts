import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { LoopwrightError } from "../journal/errors.js";
import { KEY_FILE, masterKey } from "../journal/key-file.js";
import { MIN_SEARCHED, type SecretOptions, Vault } from "../journal/secrets.js";
import { type Clock, systemClock } from "./clock.js";
import type { AnyTask } from "./context.js";
import { checkTask } from "./ctx.js";
import { checkKeys, checkOneOf, count, type Duration, misuse, toMs } from "./definition.js";
import { EmbeddedEngine } from "./embedded-engine.js";
import type { Permissions } from "./environment.js";
import { checkPermissions } from "./permissions.js";
import { Runtime, type RuntimeParts } from "./runtime.js";

export const ENVIRONMENTS = ["development", "test", "staging", "production"] as const;

export interface OpenOptions {
  /** The folder of the embedded store, made if it is missing. Default: `.loopwright`. */
  store?: string;
  /** The top-level tasks that this process executes. Their unfinished runs resume at once. */
  tasks?: readonly AnyTask[];
  /** Executes nothing until `run`, `result`, `drain` or `work` is called, so that news can be taken in first. */
  paused?: boolean;
  /** How many runs execute at once. Default: 8. */
  concurrency?: number;
  /** `run`, `result` and `drain` sit out a timer or retry that is due within this time. Default: `"10s"`. */
  patience?: Duration;
  /** Works on a throwaway copy of the store, and stops at each outside effect or takes its `preview`. */
  dryRun?: boolean;
  secrets?: SecretOptions;
  /** In `production`, only tools marked for it may have an effect. Default: `LOOPWRIGHT_ENV`, or else `development`. */
  environment?: (typeof ENVIRONMENTS)[number];
  /** Default: any task may call any tool that it has. */
  permissions?: Permissions;
  clock?: Clock;
  /** Gives a number from 0 up to 1, for the jitter of retries. */
  random?: () => number;
  /** Names a run that was given no id, and a new store. */
  newId?: () => string;
}

export const OPEN_KEYS = [
  "store",
  "tasks",
  "paused",
  "concurrency",
  "patience",
  "dryRun",
  "secrets",
  "environment",
  "permissions",
  "clock",
  "random",
  "newId",
];
/** The keys that Loopwright itself reads from the environment. */
const OWN_SECRETS = [
  "LOOPWRIGHT_MODEL_KEY",
  "LOOPWRIGHT_GATEWAY_TOKEN",
  "LOOPWRIGHT_SECRET_KEY",
  "LOOPWRIGHT_TOKEN",
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "DEEPSEEK_API_KEY",
];

function folderOf(store: unknown): string {
  if (typeof store !== "string" || store === "") throw misuse("store must be the path of a folder.");
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(store)?.[1];
  if (scheme === undefined) return resolve(store);
  throw new LoopwrightError("UNSUPPORTED_STORE", `This version has no ${scheme}:// store. Give the path of a folder.`);
}

/** Opens a store, and gives the runtime that starts, executes and steers its runs. */
export async function open(options: OpenOptions = {}): Promise<Runtime> {
  checkKeys(options, OPEN_KEYS, "open");
  const { tasks = [], clock = systemClock, random = Math.random, newId = randomUUID, secrets = {} } = options;
  checkKeys(secrets, ["env", "fields", "except"], "open: secrets");
  for (const task of tasks) checkTask(task, "Each of tasks");
  // A misspelt environment must not pass for one that is not production.
  const { environment = process.env.LOOPWRIGHT_ENV || "development", permissions = {} } = options;
  checkOneOf(environment, ENVIRONMENTS, "environment");
  checkPermissions(permissions);
  const concurrency = count(options.concurrency ?? 8, "concurrency");
  const patienceMs = toMs(options.patience ?? "10s", "patience");
  const real = folderOf(options.store ?? ".loopwright");
  const { openSqliteStore } = await import("../journal/sqlite/store.js");
  const { copyJournal, JOURNAL_FILE } = await import("../journal/sqlite/backup.js");
  const { tryLock } = await import("../journal/sqlite/lock.js");

  const dryRun = options.dryRun ?? false;
  const folder = dryRun ? mkdtempSync(join(tmpdir(), "loopwright-dry-run-")) : real;
  const cleanUp = (): void => (dryRun ? rmSync(folder, { recursive: true, force: true }) : undefined);
  let parts: RuntimeParts | undefined;
  try {
    if (dryRun && existsSync(join(real, JOURNAL_FILE))) copyJournal(real, folder);
    if (dryRun && existsSync(join(real, KEY_FILE))) copyFileSync(join(real, KEY_FILE), join(folder, KEY_FILE));
    const store = await openSqliteStore(folder, { newId: newId() });
    const env = [
      ...OWN_SECRETS.filter((name) => (process.env[name] ?? "").length >= MIN_SEARCHED),
      ...(secrets.env ?? []),
    ];
    const vault = new Vault(store, () => masterKey(folder), { ...secrets, env });
    const lock = (task: string): (() => void) | undefined => tryLock(folder, task);
    const engineFor: RuntimeParts["engineFor"] = (hooks) =>
      new EmbeddedEngine({ store, clock, concurrency, lock }, hooks);
    parts = {
      store,
      vault,
      clock,
      random,
      newId,
      dryRun,
      environment,
      permissions,
      patienceMs,
      concurrency,
      engineFor,
      cleanUp,
    };
    return new Runtime(parts, tasks, options.paused ?? false);
  } catch (error) {
    await parts?.store.close();
    cleanUp();
    throw error;
  }
}
