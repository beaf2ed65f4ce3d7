import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { desk, inRepo } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";

export const sample = (name) => inRepo(`samples/support/${name}`);

/** An empty folder in which `run support` is used, with the sample help pages. */
export function helpDesk() {
  const it = desk();
  const read = (folder, name) => parse(readFileSync(join(folder, name)), { bom: true, columns: true });
  /** Tickets are texts by id, or rows by id. */
  const file = (tickets) => {
    const rows = Object.entries(tickets).map(([id, row]) => ({
      id,
      ...(typeof row === "string" ? { text: row } : row),
    }));
    return it.write("tickets.csv", stringify(rows, { header: true, columns: [...new Set(rows.flatMap(Object.keys))] }));
  };
  const args = (tickets, flags) => [
    ...["run", "support", ...(tickets ? [file(tickets)] : [])],
    ...["--knowledge", sample("knowledge"), "--json", ...flags],
  ];
  return {
    ...it,
    args,
    /** Gives the command's ending, and under `of` each item's status and result. */
    async pass(tickets, ...flags) {
      const ended = await it.run(...args(tickets, flags));
      const of = Object.fromEntries(ended.lines.map(({ item, result, ...run }) => [item, { ...run, ...result }]));
      return { ...ended, of };
    },
    requests: async () => (await it.run("requests", "--json")).lines,
    /** The lines of every file whose name begins so. */
    lines(start, recipe = "support") {
      const folder = join(it.cwd, "loopwright-out", recipe);
      const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(start)) : [];
      return names.sort().flatMap((name) => read(folder, name));
    },
  };
}

/** An endpoint that acts once for each key. `mood` may give a status to refuse with, or "drop" to lose the reply. */
export async function endpoint(mood = (_body, _count) => undefined) {
  const it = { heard: [], accepted: new Map(), url: "" };
  it.url = await serve(async ({ headers, url, socket }, body, response) => {
    const key = headers["idempotency-key"];
    it.heard.push({ key, body, url, authorization: headers.authorization });
    const now = await mood(body, it.heard.length);
    if (typeof now === "number") return sendJson(response, now, {});
    it.accepted.set(key, body);
    return now === "drop" ? socket.destroy() : sendJson(response, 200, {});
  });
  return it;
}
