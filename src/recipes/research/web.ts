import { createHash } from "node:crypto";
import { z } from "zod";
import { type Duration, type Task, ToolFailure, task, tool } from "../../index.js";
import { Endpoint, type EndpointReply } from "../../kit.js";
import { clip, type Dossier, type Evidence, oneLine } from "./dossier.js";
import { askRemote, interleave, type Retrieved } from "./retrieve.js";

export const SEARCH_TOKEN = "LOOPWRIGHT_SEARCH_TOKEN";
const MAX_TEXT = 1500;
const PER_QUERY = 5;

const text = z.string().nullish().catch(undefined);
const Result = z.object({ title: text, url: text, content: text, text, snippet: text });
const Reply = z.object({
  results: z.array(Result.catch({})),
  /** SearXNG answers 200 even when every engine behind it has failed. */
  unresponsive_engines: z.array(z.unknown()).catch([]),
});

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

function refusal(reply: EndpointReply): ToolFailure {
  const { status } = reply;
  const hint =
    status < 400
      ? " Give the address that it redirects to."
      : status === 401 || status === 403
        ? ` Check ${SEARCH_TOKEN}; for SearXNG, add json to search.formats.`
        : "";
  // The report does not wait out a Retry-After for a source that it can do without.
  return reply.failure(`It answered with status ${status}.${hint}`, { retryAfter: null });
}

async function fetchResults(endpoint: Endpoint, query: string, signal: AbortSignal): Promise<Evidence[]> {
  const reply = await endpoint.get("", { signal, query: { q: query, format: "json" } });
  if (!reply.ok) throw refusal(reply);
  if (reply.json === undefined)
    throw reply.failure(reply.isWhole ? "Its reply is not JSON." : "Its reply is larger than 2 MB.");
  const { data } = Reply.safeParse(reply.json);
  if (!data) throw new ToolFailure('Its reply has no list of "results".');
  const found = data.results.flatMap(evidenceOf).slice(0, PER_QUERY);
  if (found.length > 0) return found;
  if (data.unresponsive_engines.length > 0)
    throw new ToolFailure(`Its engines did not answer: ${clip(JSON.stringify(data.unresponsive_engines), 200)}`);
  if (data.results.length > 0) throw new ToolFailure('None of its results has text in "content".');
  return [];
}

/** The endpoint's own ranking is trusted, since it may match by meaning. */
export function searchingWeb(
  url: string | undefined,
  token: string | undefined,
  timeout: Duration,
): Task<Dossier, Retrieved> {
  const endpoint = url === undefined ? undefined : new Endpoint(url, { name: "--search", token, allowsQuery: true });
  const webSearch = tool({
    name: "web_search",
    input: z.object({ query: z.string() }),
    effect: "read",
    timeout,
    retry: { attempts: 2 },
    run({ query }, { signal }) {
      if (!endpoint) throw new ToolFailure("The run was resumed without --search.");
      return fetchResults(endpoint, query, signal);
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
