/** An error as the journal stores it. */
export interface ErrorInfo {
  /** Stable, in capitals: `CHANGED_CODE`. */
  code: string;
  message: string;
  /** The path of the step that it came from. */
  step?: string;
  /** The steps of parallel branches that failed too. */
  also?: string[];
}

const MAX_MESSAGE = 4000;

/** An error with a stable code, the facts and what to do about them. It survives JSON. */
export class LoopwrightError extends Error {
  override readonly name = "LoopwrightError";
  readonly code: string;
  readonly step: string | undefined;

  constructor(code: string, message: string, options: { cause?: unknown; step?: string } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.step = options.step;
  }

  toJSON(): ErrorInfo {
    return errorInfo(this);
  }
}

/** The `code` of anything thrown, such as `ENOENT` or `SQLITE_BUSY`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** Whether the store failed, and not the work that was using it. */
export function isStoreFault(error: unknown): boolean {
  return /^(SQLITE|STORE)_/.test(codeOf(error) ?? "");
}

/** The message of anything thrown, with its cause, which is where `fetch` keeps the facts. */
export function messageOf(error: unknown): string {
  const { message, cause } = (error ?? {}) as { message?: unknown; cause?: { message?: unknown } };
  const own = typeof message === "string" ? message : describe(error);
  const inner = cause?.message;
  return typeof inner === "string" && !own.includes(inner) ? `${own}: ${inner}` : own;
}

function describe(thrown: unknown): string {
  try {
    return typeof thrown === "object" ? JSON.stringify(thrown) : String(thrown);
  } catch {
    return "an error that cannot be printed";
  }
}

/** Turns anything thrown into bounded data. An error that already names a step keeps it. */
export function errorInfo(error: unknown, step?: string): ErrorInfo {
  const message = messageOf(error);
  const origin = error instanceof LoopwrightError ? (error.step ?? step) : step;
  return {
    code: codeOf(error) ?? "ERROR",
    message: message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE)}…` : message,
    ...(origin === undefined ? {} : { step: origin }),
  };
}
