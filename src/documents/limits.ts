import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";

const MB = 2 ** 20;

export const DOCUMENT_LIMITS = Object.freeze({
  fileBytes: 50 * MB,
  /** Of a .txt or .md file. */
  textBytes: 10 * MB,
  /** Of all the parts of a .docx. */
  unpackedBytes: 200 * MB,
  /** In one part of a .docx. */
  xmlElements: 4_000_000,
  pdfPages: 2000,
});

export function unreadable(message: string): LoopwrightError {
  return new LoopwrightError("UNREADABLE_INPUT", message);
}

export const encrypted = (): LoopwrightError =>
  unreadable("It is encrypted. Open it with its password, and save a copy without one.");

/** Turns a library's failure into ours, and lets ours through. */
export function damaged(kind: string, error: unknown): unknown {
  if (codeOf(error) === "UNREADABLE_INPUT") return error;
  return unreadable(`It is a damaged or incomplete ${kind} (${messageOf(error)}). Save or copy it again.`);
}

export function checkBytes(verb: string, bytes: number, limit: number, remedy = "Split it."): void {
  if (bytes > limit)
    throw unreadable(`It ${verb} ${Math.ceil(bytes / MB)} MB, and the limit is ${limit / MB} MB. ${remedy}`);
}

export const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const startsWith = (bytes: Uint8Array, magic: string): boolean =>
  bufferOf(bytes).toString("latin1", 0, magic.length) === magic;
