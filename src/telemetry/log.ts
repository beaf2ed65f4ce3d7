/** How much logs and telemetry say. The journal holds everything at every level. */
export const DETAILS = ["basic", "business", "debug"] as const;
export type Detail = (typeof DETAILS)[number];

type Write = (fields: Record<string, unknown>, message: string) => void;

/** Where structured logs go. A pino logger is one. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}
