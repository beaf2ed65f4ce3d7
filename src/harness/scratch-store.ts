import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type OpenOptions, open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";

/** Tries something out in a store that is then thrown away. */
export async function inScratchStore<T>(options: OpenOptions, use: (runtime: Runtime) => Promise<T>): Promise<T> {
  const store = mkdtempSync(join(tmpdir(), "loopwright-doctor-"));
  try {
    const runtime = await open({ ...options, store });
    return await use(runtime).finally(() => runtime.close());
  } finally {
    rmSync(store, { recursive: true, force: true });
  }
}
