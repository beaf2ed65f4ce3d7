import { randomUUID } from "node:crypto";
import { passwordsIn } from "../journal/address.js";
import { type BlobsOption, bucketSecrets } from "../journal/s3/settings.js";
import { MIN_SEARCHED, type SecretOptions, Vault } from "../journal/secrets.js";
import { type Caps, CapsInForce } from "./caps.js";
import { type Clock, systemClock } from "./clock.js";
import type { AnyTask } from "./context.js";
import { checkTask } from "./ctx.js";
import { checkKeys, checkOneOf, count, type Duration, toMs } from "./definition.js";
import type { Permissions } from "./environment.js";
import { REHEARSAL, type Rehearsal } from "./environment.js";
import { checkPermissions } from "./permissions.js";
import { openPlace } from "./places.js";
import { Runtime } from "./runtime.js";

const ENVIRONMENTS = ["development", "test", "staging", "production"] as const;

export interface OpenOptions {
  /** The folder of the embedded store, made if it is missing, or a `postgres://` URL. Default: `.loopwright`. */
  store?: string;
  /** An `s3://bucket/prefix` for the large payloads and files of a `postgres://` store. Default: they are in the database. */
  blobs?: BlobsOption;
  /** The top-level tasks that this process executes. Their unfinished runs resume at once. */
  tasks?: readonly AnyTask[];
  /** Executes nothing until `run`, `result`, `drain` or `work` is called, so that news can be taken in first. */
  paused?: boolean;
  /** How many runs execute at once. Default: 8. */
  concurrency?: number;
  /** Limits over all the processes that share the store: concurrency and daily spend by loop, and rate by provider. */
  caps?: Caps;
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
  "blobs",
  "tasks",
  "paused",
  "concurrency",
  "caps",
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

/** A shorter one may be an ordinary word, such as `postgres`, and blanking that everywhere would spoil innocent text. */
const MIN_PASSWORD = 16;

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
  const caps = new CapsInForce(options.caps);
  const patienceMs = toMs(options.patience ?? "10s", "patience");
  const { store: address = ".loopwright", dryRun = false } = options;
  const how = { clock, concurrency, caps, newId: newId(), executes: tasks.length > 0, blobs: options.blobs };
  const { key, ...place } = await openPlace(address, dryRun, how);
  try {
    const env = [
      ...OWN_SECRETS.filter((name) => (process.env[name] ?? "").length >= MIN_SEARCHED),
      ...(secrets.env ?? []),
    ];
    const vault = new Vault(place.store, key, { ...secrets, env });
    for (const password of passwordsIn(address)) vault.withhold(password.length < MIN_PASSWORD ? address : password);
    const { PGPASSWORD = "" } = process.env;
    if (PGPASSWORD.length >= MIN_PASSWORD) vault.withhold(PGPASSWORD);
    for (const secret of bucketSecrets(options.blobs)) vault.withhold(secret);
    const parts = { ...place, vault, clock, random, newId, dryRun, environment, permissions, patienceMs, concurrency };
    const { [REHEARSAL]: rehearsal } = options as { [REHEARSAL]?: Rehearsal };
    return new Runtime({ ...parts, caps, rehearsal }, tasks, options.paused ?? false);
  } catch (error) {
    await place.store.close();
    place.cleanUp?.();
    throw error;
  }
}
