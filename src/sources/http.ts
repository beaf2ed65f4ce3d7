import { codeOf, LoopwrightError } from "../journal/errors.js";

const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT|^UNABLE_TO_VERIFY|WRONG_VERSION/;

/** The `authorization` header for a token, or no header if it is blank. An error names it as `what`, and never shows it. */
export function bearerHeader(token: string | undefined, what: string): Record<string, string> {
  const bare = token?.trim() ?? "";
  if (/[^!-~]/.test(bare))
    throw new LoopwrightError("INVALID_OPTION", `${what} has characters that cannot go in a header.`);
  return bare ? { authorization: `Bearer ${bare}` } : {};
}

/** Whether an error from `fetch` means that no connection was made, so that nothing was sent. */
export function neverConnected(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  // A port that `fetch` refuses has no code.
  return NO_CONNECTION.test(codeOf(cause) ?? "") || (cause instanceof Error && cause.message === "bad port");
}

/** Reads a reply, and stops once it has more than `maxBytes`. */
export async function readUpTo(
  response: Pick<Response, "body">,
  maxBytes: number,
): Promise<{ bytes: Buffer; isWhole: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks), isWhole: size <= maxBytes };
}
