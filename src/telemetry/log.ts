/** How much logs and telemetry say. The journal holds everything at every level. */
export type Detail = "basic" | "business" | "debug";

export const DETAILS: readonly Detail[] = ["basic", "business", "debug"];

type Write = (fields: Record<string, unknown>, message: string) => void;

/** Where structured logs go. A pino logger is one. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

const LEVELS = ["debug", "info", "warn", "error"] as const;
export type Level = (typeof LEVELS)[number];

/** A log whose every level is written by one function. */
export function logOf(write: (level: Level) => Write): Log {
  return { debug: write("debug"), info: write("info"), warn: write("warn"), error: write("error") };
}

export const isLog = (log: unknown): log is Log =>
  LEVELS.every((level) => typeof (log as Partial<Log> | null)?.[level] === "function");

/** What JSON leaves as it is, though a terminal or a viewer acts on it. */
const UNESCAPED = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const escaped = (code: string): string => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** JSON lines on standard error. Those of one turn of the event loop share a write. */
export async function jsonLines(level: Level): Promise<Log & { flush(): void }> {
  const { pino } = await import("pino");
  let held = "";
  const flush = (): void => {
    if (held) process.stderr.write(held.replace(UNESCAPED, escaped));
    held = "";
  };
  const write = (line: string): void => {
    if (!held) setImmediate(flush);
    held += line;
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  const logger = pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, { write });
  return { ...logOf((each) => (fields, message) => logger[each](fields, message)), flush };
}
