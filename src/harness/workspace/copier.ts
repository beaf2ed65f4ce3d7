import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { join } from "node:path";
import { removeAll } from "../../runtime/run-folder.js";
import { pacer } from "./scan.js";

/** The files of a Python environment that hold absolute paths: its scripts, and what an editable install leaves. */
const HOLDS_PATHS = /^\/bin\/[^/]+$|\/site-packages\/([^/]+\.(pth|egg-link)|__editable__[^/]*\.py)$/;

const look = (path: string): fs.Stats | undefined => fs.lstatSync(path, { throwIfNoEntry: false });
const stampOf = (stats: fs.Stats | undefined): string =>
  stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : "none";

/** Copies dependencies into a workspace. Asked again, it undoes what has been done to the copy, and copies only that. */
export class Copier {
  readonly #stamps = new Map<string, string>();

  /** `moved` gives the path of the checkout and that of the workspace, so that a Python environment imports from the latter. */
  async copy(source: string, place: string, moved: readonly [string, string], signal: AbortSignal): Promise<void> {
    const pace = pacer(signal);
    const isVenv = fs.statSync(source).isDirectory() && fs.existsSync(join(source, "pyvenv.cfg"));
    const visit = async (inner: string): Promise<void> => {
      const [from, to] = [source + inner, place + inner];
      const [original, present] = [look(from), look(to)];
      await pace();
      if (original && this.#stamps.get(to) === stampOf(present)) return;
      const keepsFolder = original?.isDirectory() && present?.isDirectory();
      if (present && !keepsFolder) await removeAll(to);
      if (original?.isDirectory()) {
        if (keepsFolder) fs.chmodSync(to, 0o755);
        else fs.mkdirSync(to);
        for (const name of new Set([...fs.readdirSync(from), ...fs.readdirSync(to)])) await visit(`${inner}/${name}`);
      } else if (original?.isSymbolicLink() || original?.isFile()) {
        if (original.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
        else copyFile(from, to, original, isVenv && HOLDS_PATHS.test(inner) ? moved : undefined);
        this.#stamps.set(to, stampOf(look(to)));
      }
    };
    await visit("");
  }
}

function copyFile(from: string, to: string, stats: fs.Stats, moved: readonly [string, string] | undefined): void {
  const bytes = moved && stats.size < 1_000_000 ? fs.readFileSync(from) : undefined;
  if (moved && bytes?.includes(moved[0]) && isUtf8(bytes)) {
    const [first = "", ...rest] = bytes.toString().split(moved[0]);
    const relocated = rest.map((after) => (/^[\w.-]/.test(after) ? moved[0] : moved[1]) + after);
    fs.writeFileSync(to, first + relocated.join(""), { mode: stats.mode });
  } else fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
  fs.utimesSync(to, stats.atime, stats.mtime);
}
