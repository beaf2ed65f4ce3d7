import { createReadStream } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { z } from "zod";
import { jsonSchemaOf } from "../../runtime/schema.js";
import { inLanguage, type Language } from "../../runtime/wording.js";
import { extensionsOf } from "../../sources/items.js";
import { headingsOf } from "../../sources/views.js";
import { loopNamed } from "../parts.js";
import { refusal } from "../refusal.js";
import type { ServedLoop } from "../served-loop.js";
import { download } from "./download.js";
import { route } from "./route.js";
import * as shapes from "./shapes.js";

const LISTED_FILES = 500;

function described({ name, prepared, report, sources }: ServedLoop, lang: Language): z.output<typeof shapes.Loop> {
  const { description = prepared.task.description, take } = prepared.recipe;
  const { at = 0, totals = [], notes = [], errors = [] } = report ?? {};
  return {
    name,
    description: description && inLanguage(description, lang),
    takesFiles: take === undefined,
    extensions: extensionsOf(prepared)?.slice(),
    input: jsonSchemaOf(prepared.task.input),
    columns: headingsOf(prepared, lang),
    sources: sources.states().map(({ taken: _taken, ...state }) => state),
    report: report && {
      at,
      totals: totals.map(({ label, value }) => ({ label: inLanguage(label, lang), value })),
      notes: notes.map((note) => inLanguage(note, lang)),
      errors,
    },
  };
}

const list = route({
  name: "listLoops",
  method: "get",
  path: "/api/loops",
  role: "viewer",
  summary: "The loops that are served, with their sources and last reports.",
  reply: shapes.Loops,
  answer: ({ parts, lang }) => ({ loops: [...parts.loops.values()].map((loop) => described(loop, lang)) }),
});

/** A plain file that lies directly in the folder and is not hidden. A link could lead out of it. */
async function fileIn(folder: string, name: string): Promise<z.output<typeof shapes.LoopFile> | undefined> {
  if (/^[.~]|[/\\:\0]/.test(name)) return undefined;
  const info = await lstat(join(folder, name)).catch(() => undefined);
  return info?.isFile() ? { name, bytes: info.size, modifiedAt: Math.round(info.mtimeMs) } : undefined;
}

const outputs = route({
  name: "listLoopOutputs",
  method: "get",
  path: "/api/loops/{loop}/outputs",
  role: "viewer",
  summary: `The files that a loop has written for all its runs, such as payouts: the newest ${LISTED_FILES}.`,
  reply: shapes.LoopFiles,
  async answer({ parts, param }) {
    const { folder } = loopNamed(parts, param("loop"));
    const found = await Promise.all((await readdir(folder).catch(() => [])).map((name) => fileIn(folder, name)));
    const files = found.filter((file) => file !== undefined).sort((a, b) => b.modifiedAt - a.modifiedAt);
    return { files: files.slice(0, LISTED_FILES) };
  },
});

const output = route({
  name: "downloadLoopOutput",
  method: "get",
  path: "/api/loops/{loop}/outputs/{name}",
  role: "viewer",
  summary: "One of those files.",
  reply: "application/octet-stream",
  async answer({ parts, param, request }) {
    const [{ folder }, name] = [loopNamed(parts, param("loop")), param("name")];
    if (!(await fileIn(folder, name))) throw refusal("NOT_FOUND", `${param("loop")} has no output "${name}".`);
    if (request.method === "HEAD") return download(name, new Uint8Array());
    return download(name, Readable.toWeb(createReadStream(join(folder, name))) as ReadableStream);
  },
});

export const LOOP_ROUTES = [list, outputs, output];
