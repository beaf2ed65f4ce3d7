import { type Duration, graph, type LanguageModel, type Model, type Task } from "../../index.js";
import { ABSENT_MODEL } from "../../kit.js";
import { agentsOf } from "./agents.js";
import { askWhatIsMeant, clarifying, MAX_ASKS } from "./clarify.js";
import { type Dossier, hasFindings, hasQueries, ResearchInput, type ResearchResult, type Source } from "./dossier.js";
import { type KnowledgeOptions, searchingKnowledge } from "./knowledge.js";
import { type Outlet, publishing } from "./publish.js";
import { gather, searchDocuments } from "./retrieve.js";
import { askingPerson, checkByRule, reflecting, writing } from "./rounds.js";
import { searchingWeb } from "./web.js";

export interface ResearchOptions {
  /** Where reports are written. */
  folder: string;
  model?: Model | LanguageModel;
  /** It reflects on the report. Default: `model`. */
  checkerModel?: Model | LanguageModel;
  /** How often a report is written before a person is asked. Default: 3. */
  rounds?: number;
  /** The address of a search endpoint. */
  search?: string;
  /** Its bearer token. */
  searchToken?: string;
  knowledgeGraph?: KnowledgeOptions;
  /** For each attempt at a remote source. Default: `"20s"`. */
  sourceTimeout?: Duration;
}

const SOURCES = ["documents", "web", "knowledge"] as const;
/** `rounds` is the bound that a run meets. This one also covers the rounds that people grant. */
const MAX_ROUNDS = 100;

const hasRounds = ({ round, lastRound }: Dossier): boolean => round < lastRound;
const isLost = ({ missing }: Dossier, source: Source): boolean => missing.some((each) => each.source === source);
const pass = (dossier: Dossier): Dossier => dossier;

/** The graph has the same shape whatever is configured, so a run can be resumed with other options. */
export function researchTask(options: ResearchOptions): Task<ResearchInput, ResearchResult> {
  return researchWith(options, { folder: options.folder });
}

export function researchWith(options: ResearchOptions, outlet: Outlet): Task<ResearchInput, ResearchResult> {
  const { model = ABSENT_MODEL, checkerModel = model, rounds = 3, sourceTimeout = "20s" } = options;
  const { planner, writer, reviewer } = agentsOf(model, checkerModel);
  return graph({
    name: "research",
    input: ResearchInput,
    nodes: {
      clarify: {
        task: clarifying(planner, rounds),
        input: ({ input, outputs }) => ({ ...input, clarifications: outputs.ask ?? [] }),
      },
      ask: askWhatIsMeant,
      retrieve: pass,
      documents: {
        task: searchDocuments,
        input: ({ input, get }) => ({ corpus: input.corpus, dossier: get("retrieve") }),
      },
      web: searchingWeb(options.search, options.searchToken, sourceTimeout),
      knowledge: searchingKnowledge(options.knowledgeGraph, sourceTimeout),
      gather: {
        task: gather,
        join: { atLeast: 1, wait: true },
        input: ({ get, from, missing }) => ({
          dossier: get("retrieve"),
          retrieved: SOURCES.filter((source) => from.includes(source)).map((source) => ({ ...get(source), source })),
          missing: missing
            .filter(({ status }) => status !== "skipped")
            .map(({ node, detail }) => ({ source: node as Source, detail })),
        }),
      },
      write: writing(writer),
      check: checkByRule,
      reflect: reflecting(reviewer),
      revise: { task: pass, take: "first" },
      person: askingPerson(rounds),
      publish: {
        task: publishing(outlet),
        input: ({ input, get, from }) => ({ input, dossier: get(from[0] as "gather" | "reflect" | "person") }),
      },
    },
    edges: [
      { from: "clarify", to: "ask", label: "too vague", when: ({ get }) => get("clarify").ask !== undefined },
      { from: "clarify", to: "retrieve", otherwise: true },
      { from: "ask", to: "clarify", max: MAX_ASKS },
      { from: "retrieve", to: "documents" },
      {
        from: "retrieve",
        to: "web",
        label: "has an endpoint",
        when: ({ input, get }) => !!input.web && !isLost(get("retrieve"), "web"),
      },
      {
        from: "retrieve",
        to: "knowledge",
        label: "has a knowledge graph",
        when: ({ input, get }) => !!input.knowledge && !isLost(get("retrieve"), "knowledge"),
      },
      { from: SOURCES, to: "gather" },
      { from: "gather", to: "publish", label: "no model", when: ({ get }) => get("gather").kind === "digest" },
      { from: "gather", to: "write", otherwise: true },
      { from: "write", to: "check" },
      { from: "check", to: "revise", label: "breaks a rule", when: ({ get }) => hasFindings(get("check")) },
      { from: "check", to: "reflect", otherwise: true },
      { from: "reflect", to: "revise", label: "has findings", when: ({ get }) => hasFindings(get("reflect")) },
      { from: "reflect", to: "publish", otherwise: true },
      { from: "revise", to: "person", label: "no rounds left", when: ({ get }) => !hasRounds(get("revise")) },
      {
        from: "revise",
        to: "retrieve",
        label: "needs more evidence",
        when: ({ get }) => hasQueries(get("revise")),
        max: MAX_ROUNDS,
      },
      { from: "revise", to: "write", otherwise: true, max: MAX_ROUNDS },
      {
        from: "person",
        to: "revise",
        label: "more rounds",
        when: ({ get }) => hasRounds(get("person")),
        max: MAX_ROUNDS,
      },
      { from: "person", to: "publish", otherwise: true },
    ],
    result: ({ get }) => get("publish"),
  });
}
