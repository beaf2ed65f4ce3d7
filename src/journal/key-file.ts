import { randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "./errors.js";

export const KEY_FILE = "secret.key";

/** The key that seals secrets: `LOOPWRIGHT_SECRET_KEY`, or else a file in the folder, made when first needed. */
export function masterKey(folder: string): string {
  if (process.env.LOOPWRIGHT_SECRET_KEY) return process.env.LOOPWRIGHT_SECRET_KEY;
  const file = join(folder, KEY_FILE);
  if (!existsSync(file)) {
    // A link appears whole and never replaces a file, so two processes that race end up with one key.
    const draft = `${file}.${randomBytes(6).toString("hex")}`;
    writeFileSync(draft, randomBytes(32).toString("hex"), { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, "utf8").trim();
}
