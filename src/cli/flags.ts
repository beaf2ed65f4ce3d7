/** The flags of every command: each with its help, and the variable that can stand in for it. */
export const FLAGS = {
  store: {
    value: "place",
    help: "a folder, or a postgres:// URL (default: .loopwright)",
    variable: "LOOPWRIGHT_STORE",
  },
  blobs: {
    value: "url",
    help: "an s3://bucket/prefix for a postgres:// store's large payloads and files",
    variable: "LOOPWRIGHT_BLOBS",
  },
  out: { value: "folder", help: "where files are written (default: loopwright-out)" },
  model: { value: "provider:id", help: "the model (default: none, rules only)", variable: "LOOPWRIGHT_MODEL" },
  checkerModel: {
    value: "provider:id",
    help: "the model that checks (default: the model)",
    variable: "LOOPWRIGHT_CHECKER_MODEL",
  },
  fallbackModel: {
    value: "provider:id",
    help: "the model to use when the others fail (default: none)",
    variable: "LOOPWRIGHT_FALLBACK_MODEL",
  },
  modelUrl: { value: "url", help: "the base URL of the model's server", variable: "LOOPWRIGHT_MODEL_URL" },
  mask: { help: "show models placeholders for phones, ids, cards and e-mail addresses" },
  env: { value: "name", help: "development, test, staging or production", variable: "LOOPWRIGHT_ENV" },
  role: { value: "name", help: "the role of new runs, for the permissions in loopwright.yaml" },
  maxRounds: { value: "n", help: "rounds of making and checking (default: 3)" },
  concurrency: { value: "n", help: "runs that execute at once (default: 8)" },
  interval: { value: "seconds", help: "between scans and reports, with --watch or serve (default: 10)" },
  lang: { value: "zh|en", help: "the language (default: from the locale)" },
  detail: {
    value: "level",
    help: "how much logs and traces say: basic, business or debug (default: basic)",
    variable: "LOOPWRIGHT_DETAIL",
  },
  json: { help: "print JSON Lines and nothing else" },
  quiet: { help: "print only errors and what was asked for" },
  verbose: { help: "print every step, streamed text and stack traces" },
  strict: { help: "exit with 3 unless everything is done" },
  dryRun: { help: "show what would be done, and change nothing" },
} as const satisfies Record<string, { value?: string; help: string; variable?: string }>;

export type FlagName = keyof typeof FLAGS;
export type GivenFlags = Partial<Record<FlagName, string | boolean>>;

/** `maxRounds` is written `max-rounds`. */
export const dashed = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export const camel = (key: string): string => key.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());

export const flagSyntax = (name: string, value: string | undefined): string =>
  `--${dashed(name)}${value ? ` <${value}>` : ""}`;
