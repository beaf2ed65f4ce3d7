import { codeOf, isStoreFault, LoopwrightError, messageOf } from "../journal/errors.js";

const STATUSES: Readonly<Record<string, number>> = {
  BAD_REQUEST: 400,
  INVALID_OPTION: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  UNKNOWN_LOOP: 404,
  UNKNOWN_REQUEST: 404,
  UNKNOWN_RUN: 404,
  UNKNOWN_TARGET: 404,
  ALREADY_ANSWERED: 409,
  FOREIGN_OUTPUT: 409,
  KEY_REUSED: 409,
  NOT_RETRIABLE: 409,
  NOTHING_TO_UNDO: 409,
  REQUEST_WITHDRAWN: 409,
  RUN_CONFLICT: 409,
  RUN_ENDED: 409,
  RUN_PRUNED: 409,
  TOO_LARGE: 413,
  INVALID_ANSWER: 422,
  INVALID_INPUT: 422,
  NOT_PLAIN_DATA: 422,
  UNREADABLE_INPUT: 422,
  BACKLOG_FULL: 429,
  TOO_MANY_REQUESTS: 429,
  CLOSED: 503,
};

export const refusal = (code: keyof typeof STATUSES, message: string): LoopwrightError =>
  new LoopwrightError(code, message);

/** What a caller is told of an error. One that nobody foresaw may hold anything, so only the log gets its words. */
export function toFailure(error: unknown): { status: number; code: string; message: string } {
  const code = codeOf(error) ?? "";
  const status = Object.hasOwn(STATUSES, code) ? STATUSES[code] : undefined;
  if (status) return { status, code, message: messageOf(error) };
  if (isStoreFault(error))
    return { status: 503, code: "STORE_UNAVAILABLE", message: "The store cannot be used just now. Try again." };
  return { status: 500, code: "INTERNAL", message: "The server could not do this. Its log has the cause." };
}
