import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { type Files, LoopwrightError, type Task, ToolFailure, task, tool } from "../../index.js";
import { type Tray, writeWhole } from "../../kit.js";
import { openCorpus } from "../../search.js";
import type { Dossier, ResearchInput, ResearchResult } from "./dossier.js";
import { render } from "./render.js";

/** The start of the question, and a hash of all that makes one piece of research differ from another. */
export function idOf({ question, corpus, kind, web, knowledge, edition }: ResearchInput): string {
  const words =
    question
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = [...words.join("-")].slice(0, 28).join("").replace(/-$/, "");
  const hash = createHash("sha256").update(JSON.stringify([question, corpus, kind, web, knowledge, edition]));
  return [slug, hash.digest("hex").slice(0, 10)].filter(Boolean).join("-");
}

export async function saveReport(path: string, hash: string, files: Files): Promise<void> {
  const bytes = await files.get(hash);
  if (!bytes) throw new LoopwrightError("STORE_DAMAGED", "The store has lost the report. Restore it from a backup.");
  await mkdir(dirname(path), { recursive: true });
  await writeWhole(path, [bytes]);
}

/** Where reports go. With a tray, they are left in it for the machine that has the folder. */
export interface Outlet {
  folder: string;
  tray?: Tray<{ name: string; hash: string }>;
}

export function publishing(outlet: Outlet): Task<{ input: ResearchInput; dossier: Dossier }, ResearchResult> {
  const { folder } = outlet;
  const save = tool({
    name: "save_report",
    input: z.object({ name: z.string(), hash: z.string() }),
    effect: "idempotent",
    production: true,
    preview: ({ name }) => resolve(folder, name),
    async run({ name, hash }, { files }) {
      if (outlet.tray) return outlet.tray.leave(name, { name, hash }).then(() => name);
      const path = resolve(folder, name);
      // The file appears whole or not at all, so a failure leaves nothing in doubt.
      await saveReport(path, hash, files).catch((cause: Error) => {
        throw new ToolFailure(`The report cannot be written: ${cause.message}`);
      });
      return path;
    },
  });
  return task({
    name: "publish",
    async run({ input, dossier }: { input: ResearchInput; dossier: Dossier }, ctx) {
      const result = await ctx.step("render", async ({ files }) => {
        const { markdown, ...rest } = render(input, dossier, await openCorpus(files, input.corpus));
        return { hash: await files.put(Buffer.from(markdown)), ...rest };
      });
      return { report: await ctx.call("save", save, { name: `${idOf(input)}.md`, hash: result.hash }), ...result };
    },
  });
}
