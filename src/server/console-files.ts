import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
};
/** The same from `src/server` and from `dist/server`. */
const FOLDER = new URL("../../dist/console/", import.meta.url);

/** The page runs its own scripts only, and talks to its own server only. */
function policyFor(page: string): string {
  const inline = [...page.matchAll(/<script>(.*?)<\/script>/gs)].map(
    ([, code = ""]) => ` 'sha256-${createHash("sha256").update(code.replaceAll("\r\n", "\n")).digest("base64")}'`,
  );
  return `default-src 'none'; script-src 'self'${inline.join("")}; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;
}

function namesIn(folder: URL): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => name.replaceAll("\\", "/"));
  } catch {
    return [];
  }
}

/** The built console, by path. It is read once, so no request names a file on disk. */
export function consoleFiles(): Map<string, () => Response> {
  const files = new Map<string, () => Response>();
  for (const name of namesIn(FOLDER)) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    const bytes = readFileSync(new URL(name, FOLDER));
    // The name of an asset has a hash of its content in it.
    const cache = name.startsWith("assets/") ? "public, max-age=31536000, immutable" : "no-cache";
    const policy = policyFor(name === "index.html" ? bytes.toString() : "");
    const headers = { "content-type": type, "cache-control": cache, "content-security-policy": policy };
    files.set(name === "index.html" ? "/" : `/${name}`, () => new Response(bytes, { headers: { ...headers } }));
  }
  return files;
}
