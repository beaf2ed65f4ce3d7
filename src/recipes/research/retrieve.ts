import type { Context, StepTools, Task } from "../../index.js";
import { deduplicate, openCorpus, type Passage, search } from "../../search.js";
import { clip, type Dossier, type Evidence, type MissingSource, oneLine, type Source } from "./dossier.js";

/** What one source found, for each section in turn, best first. `trouble` says why that may not be all. */
export interface Retrieved {
  found: Evidence[][];
  trouble?: string;
}

/** Nobody judges what goes into a digest, so it holds fewer passages, and closer ones. */
const KEPT = {
  report: { limit: 10, minCoverage: 0.25 },
  digest: { limit: 5, minCoverage: 0.4 },
};
const MAX_PASSAGES = 30;
const AT_ONCE = 6;

/** The first of each list, then the second of each, so that no query or source crowds out another. */
export function interleave<Item>(lists: readonly (readonly Item[])[]): Item[] {
  const longest = Math.max(0, ...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, rank) => lists.flatMap((list) => list.slice(rank, rank + 1))).flat();
}

/** The passages that best fit any of the queries. Copies are dropped first, so that they take no other's place. */
export function bestOf(
  passages: readonly Passage[],
  queries: readonly string[],
  kind: Dossier["kind"],
  source: Source,
): Evidence[] {
  const { limit, minCoverage } = KEPT[kind];
  const hits = interleave(queries.map((query) => search(passages, query, { limit: 50, minCoverage })));
  return deduplicate(hits)
    .slice(0, 2 * limit)
    .map(({ coverage: _, ...passage }) => ({ ...passage, source }));
}

export async function searchDocuments(
  { corpus, dossier }: { corpus: string; dossier: Dossier },
  { files }: StepTools,
): Promise<Retrieved> {
  const { passages } = await openCorpus(files, corpus);
  return { found: dossier.sections.map(({ queries }) => bestOf(passages, queries, dossier.kind, "documents")) };
}

/**
 * Puts queries to a remote source, a few at a time, and stops at the first that fails, since the rest would wait as long.
 * If none was answered, the calling task ends as that one did.
 */
export async function askRemote<Reply>(
  ctx: Context,
  name: string,
  remote: Task<{ query: string }, Reply>,
  queries: readonly string[],
): Promise<{ replies: Map<string, Reply>; trouble?: string }> {
  const distinct = [...new Set(queries)];
  const replies = new Map<string, Reply>();
  for (let from = 0; from < distinct.length; from += AT_ONCE) {
    const batch = distinct.slice(from, from + AT_ONCE);
    const outcomes = await Promise.all(
      batch.map((query, index) => ctx.try(`${name} ${from + index + 1}`, remote, { query })),
    );
    for (const [index, outcome] of outcomes.entries())
      if (outcome.status === "done") replies.set(batch[index] as string, outcome.output);
    const failure = outcomes.find((outcome) => outcome.status !== "done");
    if (!failure) continue;
    if (replies.size === 0) return ctx.end({ status: "failed", reason: failure.reason, detail: failure.detail });
    return { replies, trouble: `It answered ${replies.size} of ${distinct.length} searches. ${failure.detail}` };
  }
  return { replies };
}

export interface Arrived {
  dossier: Dossier;
  retrieved: (Retrieved & { source: Source })[];
  missing: MissingSource[];
}

/** Adds what the sources found to what each section had. A passage that it had stays, since its draft may cite it. */
export function gather({ dossier, retrieved, missing }: Arrived): Dossier {
  const partial = retrieved.flatMap(({ source, trouble }) => (trouble ? [{ source, detail: trouble }] : []));
  const sections = dossier.sections.map((section, index) => {
    const { passages: had, queries, searched } = section;
    const fresh = interleave(retrieved.map(({ found }) => found[index] ?? []));
    const passages = deduplicate([...had, ...fresh]).slice(
      0,
      Math.min(MAX_PASSAGES, had.length + KEPT[dossier.kind].limit),
    );
    return { ...section, passages, queries: [], keywords: [], searched: [...searched, ...queries] };
  });
  const lost = [...missing, ...partial].map(({ source, detail }) => ({ source, detail: clip(oneLine(detail), 400) }));
  return { ...dossier, sections, missing: [...dossier.missing, ...lost] };
}
