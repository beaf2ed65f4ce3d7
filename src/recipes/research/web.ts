import { createHash } from "node:crypto";
import { z } from "zod";
import { type Duration, LoopwrightError, type Task, ToolFailure, task, tool } from "../../index.js";
import { bearerHeader, readBody } from "../../kit.js";
import { clip, type Dossier, type Evidence, oneLine } from "./dossier.js";
import { askRemote, interleave, type Retrieved } from "./retrieve.js";

export const SEARCH_KEY = "LOOPWRIGHT_SEARCH_KEY";
const MAX_BYTES = 2 ** 21;
const MAX_TEXT = 1500;
const PER_QUERY = 5;

const text = z.string().nullish().catch(undefined);
const Result = z.object({ title: text, url: text, content: text, text, snippet: text });
const Reply = z.object({
  results: z.array(Result.catch({})),
  /** SearXNG answers 200 even when every engine behind it has failed. */
  unresponsive_engines: z.array(z.unknown()).catch([]),
});

export function checkEndpoint(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new LoopwrightError("INVALID_OPTION", "--search must be an address that begins with http:// or https://.");
  if (url.username || url.password)
    throw new LoopwrightError("INVALID_OPTION", `--search may hold no user or password. Put a key in ${SEARCH_KEY}.`);
  return url;
}

/** Only a web address becomes a link, in a form that cannot end the link early. */
function linkOf(address: string): string {
  const href = URL.canParse(address) ? new URL(address).href : "";
  if (!/^https?:\/\//.test(href) || href.length > 2000) return "";
  return href.replace(/[\s<>\\`]/g, encodeURIComponent);
}

function evidenceOf(result: z.infer<typeof Result>): Evidence[] {
  const text = clip((result.content || result.text || result.snippet || "").trim(), MAX_TEXT);
  if (text === "") return [];
  const [file, heading] = [linkOf(result.url ?? ""), clip(oneLine(result.title ?? ""), 200)];
  const hash = createHash("sha256")
    .update(JSON.stringify([file, heading, text]))
    .digest("hex");
  return [{ id: `p${hash.slice(0, 12)}`, source: "web", file, heading, place: "", text }];
}

async function jsonOf(response: Response): Promise<unknown> {
  const body = await readBody(response, MAX_BYTES);
  if (body === undefined) throw new ToolFailure("Its reply is larger than 2 MB.");
  try {
    return JSON.parse(body);
  } catch {
    throw new ToolFailure("Its reply is not JSON.");
  }
}

function refusal({ status }: Response): ToolFailure {
  const hint =
    status < 400
      ? " Give the address that it redirects to."
      : status === 401 || status === 403
        ? ` Check ${SEARCH_KEY}; for SearXNG, add json to search.formats.`
        : "";
  return new ToolFailure(`It answered with status ${status}.${hint}`, { retry: status === 429 || status >= 500 });
}

async function fetchResults(endpoint: URL, query: string, request: RequestInit): Promise<Evidence[]> {
  const url = new URL(endpoint);
  url.searchParams.set("q", query);
  url.searchParams.set("format", "json");
  // A redirect would take the question to a host that nobody named.
  const response = await fetch(url, { ...request, redirect: "manual" });
  if (!response.ok) {
    await response.body?.cancel();
    throw refusal(response);
  }
  const { data } = Reply.safeParse(await jsonOf(response));
  if (!data) throw new ToolFailure('Its reply has no list of "results".');
  const found = data.results.flatMap(evidenceOf).slice(0, PER_QUERY);
  if (found.length > 0) return found;
  if (data.unresponsive_engines.length > 0)
    throw new ToolFailure(`Its engines did not answer: ${clip(JSON.stringify(data.unresponsive_engines), 200)}`);
  if (data.results.length > 0) throw new ToolFailure('None of its results has text in "content".');
  return [];
}

/** The endpoint's own ranking is trusted, since it may match by meaning. */
export function searchingWeb(address: string | undefined, timeout: Duration): Task<Dossier, Retrieved> {
  const endpoint = address === undefined ? undefined : checkEndpoint(address);
  const headers = { accept: "application/json", ...(endpoint && bearerHeader(process.env[SEARCH_KEY], SEARCH_KEY)) };
  const webSearch = tool({
    name: "web_search",
    input: z.object({ query: z.string() }),
    effect: "read",
    timeout,
    retry: { attempts: 2 },
    run({ query }, { signal }) {
      if (!endpoint) throw new ToolFailure("The run was resumed without --search.");
      return fetchResults(endpoint, query, { headers, signal });
    },
  });
  return task({
    name: "web",
    async run({ sections }: Dossier, ctx) {
      const { replies, trouble } = await askRemote(
        ctx,
        "search",
        webSearch,
        interleave(sections.map(({ queries }) => queries)),
      );
      return {
        found: sections.map(({ queries }) => interleave(queries.map((query) => replies.get(query) ?? []))),
        trouble,
      };
    },
  });
}
