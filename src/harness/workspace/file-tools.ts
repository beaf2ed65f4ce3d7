import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { AnyTask } from "../../runtime/context.js";
import { checkKeys } from "../../runtime/definition.js";
import { removeAll } from "../../runtime/run-folder.js";
import { tool } from "../tool.js";
import { type Lease, leaseOf } from "./lease.js";
import { forbidden, invalid } from "./paths.js";
import { listFiles, notFound, Path, readFile, readText, scope, searchFiles, statOf } from "./reading.js";

const WRITES = { effect: "workspace", category: "files", scope } as const;

/** Where a path leads, if it may be changed. */
async function changeable(lease: Lease, given: string, keepLast = false): Promise<string> {
  lease.checkWritable();
  const { snapshot, top } = lease;
  const path = lease.locate(given, keepLast);
  if (path === "" || path === snapshot.origin.subfolder) throw invalid(`${given} is the workspace itself.`);
  if (snapshot.protects(path)) throw forbidden(`${given} is protected, and may not be changed, added or deleted.`);
  if (!snapshot.files.has(path) && (await snapshot.ignored(top, [path])).size > 0)
    throw forbidden(`${given} is ignored, so a change to it would not be kept.`);
  return path;
}

/** The file is replaced and keeps its mode, so that nothing is written through a hard link. */
function replace(lease: Lease, path: string, text: string): void {
  const [stats, file] = [statOf(lease, path), join(lease.top, path)];
  if (stats?.isDirectory()) throw invalid(`${lease.shown(path)} is a folder.`);
  mkdirSync(dirname(file), { recursive: true });
  rmSync(file, { force: true });
  writeFileSync(file, text, { mode: stats?.mode ?? 0o644 });
}

const writeFile = tool({
  name: "write_file",
  description: "Creates a text file, or replaces all of one.",
  input: z.object({ path: Path, content: z.string() }),
  ...WRITES,
  async run({ path, content }, call) {
    const lease = leaseOf(call);
    replace(lease, await changeable(lease, path), content);
    return `Wrote ${path}.`;
  },
});

const editFile = tool({
  name: "edit_file",
  description: "Replaces a piece of a text file. The piece must be there exactly once, unless replace_all is set.",
  input: z.object({
    path: Path,
    old_text: z.string().min(1).describe("Exactly as in the file, with its indentation."),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),
  ...WRITES,
  async run({ path: given, old_text, new_text, replace_all }, call) {
    const lease = leaseOf(call);
    const path = await changeable(lease, given);
    const text = readText(lease, path);
    // Models write \n whatever the file has.
    const fit = (piece: string): string =>
      /(?<!\r)\n/.test(text) || !text.includes("\r\n") ? piece : piece.replace(/\r?\n/g, "\r\n");
    const pieces = text.split(fit(old_text));
    if (pieces.length === 1) throw invalid(`old_text is not in ${given}. Read the file again: it may have changed.`);
    if (pieces.length > 2 && !replace_all)
      throw invalid(
        `old_text is in ${given} ${pieces.length - 1} times. Give more of what is around it, or set replace_all.`,
      );
    replace(lease, path, pieces.join(fit(new_text)));
    return pieces.length === 2 ? `Edited ${given}.` : `Edited ${given} in ${pieces.length - 1} places.`;
  },
});

const deleteFile = tool({
  name: "delete_file",
  description: "Deletes a file, or a folder with all that is in it.",
  input: z.object({ path: Path }),
  ...WRITES,
  async run({ path: given }, call) {
    const lease = leaseOf(call);
    const path = await changeable(lease, given, true);
    if (!statOf(lease, path)) throw notFound(given);
    await removeAll(join(lease.top, path));
    return `Deleted ${given}.`;
  },
});

const READING = { read: readFile, list: listFiles, search: searchFiles };

/** Each file tool by itself, for `ctx.call`. */
export const file = { ...READING, edit: editFile, write: writeFile, delete: deleteFile } as const;

/** A view of the run's workspace for an agent: tools to read, list and search, and unless it is read-only to edit, write and delete. */
export function fileTools(options: { readOnly?: boolean } = {}): AnyTask[] {
  checkKeys(options, ["readOnly"], "fileTools");
  return Object.values(options.readOnly ? READING : file);
}
