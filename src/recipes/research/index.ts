import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import {
  type Duration,
  type Files,
  LoopwrightError,
  type Pass,
  type Reading,
  type Recipe,
  type Report,
  recipe,
  type Settings,
} from "../../index.js";
import { Tray, translateFileNote } from "../../kit.js";
import { keepCorpus, readFolder } from "../../search.js";
import { MAX_QUESTION, oneLine, type ResearchInput, type ResearchResult } from "./dossier.js";
import { researchWith } from "./flow.js";
import { idOf, type Outlet, saveReport } from "./publish.js";
import { outputs, VIEWS } from "./views.js";
import { SEARCH_TOKEN } from "./web.js";
import { WORDS } from "./words.js";

export type { Evidence, MissingSource, ResearchInput, ResearchResult, SectionStatus } from "./dossier.js";
export { type ResearchOptions, researchTask } from "./flow.js";
export type { KnowledgeOptions } from "./knowledge.js";

const OPTIONS = {
  question: { value: "TEXT", description: "what to find out" },
  search: {
    value: "URL",
    description: `also ask this search endpoint, such as SearXNG's /search (token: ${SEARCH_TOKEN})`,
  },
  knowledgeGraph: { value: "FILE", description: "also ask the knowledge graph in this mcpServers file" },
  knowledgeServer: { value: "NAME", description: "which server of that file (default: the only one)" },
  knowledgeTool: { value: "NAME", description: "its tool, which takes a query (default: search_nodes)" },
  sourceTimeout: { value: "DURATION", description: "for each attempt at a remote source (default: 20s)" },
  edition: { value: "TEXT", description: "research the same question afresh, under any new name" },
};
type Option = keyof typeof OPTIONS;

/** `named`: the command was given a folder. */
type Setup = Settings<Option> & { named?: boolean; outlet: Outlet };

const LISTED_FILES = 10;

const invalid = (message: string): LoopwrightError => new LoopwrightError("INVALID_OPTION", message);

function setUp(settings: Settings<Option>): Setup {
  const { question, knowledgeGraph, knowledgeServer, knowledgeTool, sourceTimeout } = settings.options;
  for (const [name, value] of Object.entries(settings.options))
    if (value.trim() === "") throw invalid(`--${name.replace(/[A-Z]/g, "-$&").toLowerCase()} is empty.`);
  if (question && question.length > MAX_QUESTION)
    throw invalid(`--question has ${question.length} characters, and the limit is ${MAX_QUESTION}.`);
  if (!knowledgeGraph && (knowledgeServer || knowledgeTool))
    throw invalid("--knowledge-server and --knowledge-tool need --knowledge-graph FILE.");
  if (sourceTimeout && !/^(?=.*[1-9])\d+(?:\.\d+)?(?:ms|s|m)$/.test(sourceTimeout))
    throw invalid(`--source-timeout takes a duration such as 500ms, 20s or 2m, not "${sourceTimeout}".`);
  return { ...settings, outlet: { folder: settings.folder } };
}

/** An address may hold a key, so the journal gets only a hash of it. */
const tag = (...parts: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);

async function take(path: string, setup: Setup, { files }: { files: Files }): Promise<Reading<ResearchInput>> {
  const { question, search, knowledgeGraph, knowledgeServer, knowledgeTool, edition } = setup.options;
  setup.named = true;
  if (!question) throw invalid('Say what to find out in it, with --question "…".');
  const corpus = await readFolder(path, { except: [setup.folder] });
  if (corpus.passages.length === 0 && !search && !knowledgeGraph) {
    const reasons = corpus.skipped.slice(0, 3).map(({ file, reason }) => ` ${file}: ${reason}`);
    throw new LoopwrightError("UNREADABLE_INPUT", `It holds no document that can be read.${reasons.join("")}`);
  }
  const item: ResearchInput = {
    question: oneLine(question).normalize("NFC"),
    corpus: await keepCorpus(files, corpus),
    kind: setup.model ? "report" : "digest",
    web: search && tag(search),
    knowledge: knowledgeGraph && tag(resolve(knowledgeGraph), knowledgeServer, knowledgeTool),
    edition,
  };
  return { items: [{ item }] };
}

async function report({ runtime, runs, folder, dryRun }: Pass, { lang, named, outlet }: Setup): Promise<Report> {
  const words = WORDS[lang];
  if (!named && (await runtime.runs({ task: "research", limit: 1 })).length === 0) return { errors: [words.noFolder] };
  const errors = await (dryRun ? undefined : outlet.tray)?.clear(({ name, hash }) =>
    saveReport(join(folder, basename(name)), hash, runtime.files),
  );
  const notes: string[] = [];
  for (const id of runs) {
    const run = await runtime.get(id);
    if (run?.status !== "done") continue;
    const { report, hash, kind, sections, missing, skipped } = run.result as unknown as ResearchResult;
    const path = join(folder, basename(report));
    // A report that was deleted comes back. One that was edited is left alone.
    if (!dryRun && !existsSync(path)) await saveReport(path, hash, runtime.files);
    const lines = [
      words.saved[kind] + words.colon + path,
      run.updatedAt < performance.timeOrigin && words.earlier,
      sections.every(({ status }) => status === "not_found") && words.nothing,
      ...missing.map(({ source, detail }) => `${words.missing}${words.colon}${words.source[source]} · ${detail}`),
      ...skipped
        .slice(0, LISTED_FILES)
        .map(({ file, reason }) => `${words.skipped}${words.colon}${file} · ${translateFileNote(reason, lang)}`),
      skipped.length > LISTED_FILES && words.more(skipped.length - LISTED_FILES),
    ];
    notes.push(...lines.flatMap((line) => (line ? [oneLine(line)] : [])));
  }
  return { notes, errors };
}

const research = recipe<ResearchInput, Option, Setup>({
  name: "research",
  description: {
    en: "Answers a question from a folder of documents, the input, with a report whose every citation is checked.",
    zh: "根据一个文件夹里的资料回答问题，报告中的每条引用都经过核对。",
  },
  options: OPTIONS,
  setup: setUp,
  task: ({ folder, model, checkerModel, maxRounds, options, outlet }) =>
    researchWith(
      {
        folder,
        model,
        checkerModel,
        rounds: maxRounds,
        search: options.search,
        searchToken: process.env[SEARCH_TOKEN],
        knowledgeGraph: options.knowledgeGraph
          ? { servers: options.knowledgeGraph, server: options.knowledgeServer, tool: options.knowledgeTool }
          : undefined,
        sourceTimeout: options.sourceTimeout as Duration | undefined,
      },
      outlet,
    ),
  attach({ runtime }, { outlet }) {
    if (runtime.fleet) outlet.tray = new Tray(runtime, "research/unsaved");
  },
  take,
  id: idOf,
  report,
  views: VIEWS,
  outputs,
  secrets: { env: [SEARCH_TOKEN] },
});

export default research as Recipe<ResearchInput, string, unknown>;
