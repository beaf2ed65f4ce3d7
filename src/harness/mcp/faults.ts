import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { codeOf, LoopwrightError } from "../../journal/errors.js";
import { ToolFailure } from "../tool-contract.js";

const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
/** A gateway answers with these when the server behind it was lost, or was too slow. */
const RELAYED_LOSS = [-32000, -32001];
const BAD_REQUEST = [-32600, -32601, -32602];

const hasCode = (error: unknown, code: SdkErrorCode): boolean => error instanceof SdkError && error.code === code;
const statusOf = (error: unknown): number => (error instanceof SdkHttpError ? error.status : 0);

export const isTimeout = (error: unknown): boolean => hasCode(error, SdkErrorCode.RequestTimeout);

/** The request never reached a tool, since the server or its session is gone. Some answer 400 to an unknown session. */
export function isStale(error: unknown): boolean {
  const refused = NO_CONNECTION.test(codeOf((error as Error | undefined)?.cause) ?? "");
  return refused || hasCode(error, SdkErrorCode.NotConnected) || [400, 404].includes(statusOf(error));
}

/** The connection is of no more use, whatever became of the request. */
export function isLoss(error: unknown): boolean {
  return isStale(error) || error instanceof TypeError || hasCode(error, SdkErrorCode.ConnectionClosed);
}

/** The server is there, and will not shake hands in this way. */
export function isRefusedHandshake(error: unknown): boolean {
  return error instanceof ProtocolError || statusOf(error) === 400;
}

export function notSent(message: string): ToolFailure {
  return new ToolFailure(`${message} The call was not sent.`, { code: "SERVER_UNAVAILABLE", retry: true });
}

/** A `ToolFailure` if the call was not sent or the server answered it. Any other error leaves an effect in doubt. */
export function faultOfCall(error: unknown, message: string): Error {
  const status = statusOf(error);
  if (isTimeout(error)) return new LoopwrightError("TIMEOUT", message);
  if (isStale(error) || status === 429) return notSent(message);
  if (status >= 300 && status < 500 && status !== 408)
    return new ToolFailure(message, { code: status === 401 || status === 403 ? "FORBIDDEN" : undefined });
  if (error instanceof ProtocolError && !RELAYED_LOSS.includes(error.code))
    return new ToolFailure(message, { code: BAD_REQUEST.includes(error.code) ? "INVALID_INPUT" : undefined });
  return new LoopwrightError("SERVER_LOST", message);
}
