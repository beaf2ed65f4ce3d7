import { graph, type Language, type Task, task } from "../../index.js";
import { ABSENT_MODEL } from "../../kit.js";
import { answerLoop, type Models, questionOf } from "./answer.js";
import { byRules, type Classified, classifier, type Opinion, weigh } from "./classify.js";
import type { Groups } from "./groups.js";
import { passagesToQuote, passagesToRead, quote, type Retrieved } from "./knowledge.js";
import { type Handover, handoverOf, notifier, person, type Webhooks } from "./people.js";
import type { Post } from "./post.js";
import { type Found, findRow, type Handed, type RefundLoop, refunder } from "./refund.js";
import { replier } from "./replies.js";
import type { Shelf } from "./shelf.js";
import { type Draft, type Referral, type SupportResult, Ticket, type TicketInput, wholeText } from "./ticket.js";

/** How this process is set up. A run reads it only inside steps. */
export interface Desk {
  shelf: Shelf;
  groups: Groups;
  models: Models | undefined;
  rounds: number;
  refunds: RefundLoop | undefined;
  webhooks: Webhooks;
  replies: Post | undefined;
  lang: Language;
}

/** The nodes' outputs so far. A node that cannot go on gives a referral in place of its result. */
interface Outputs {
  screen?: Classified & { asksModel: boolean };
  classify?: Classified;
  retrieve?: Retrieved | Referral;
  quote?: Draft;
  answer?: Draft | Referral;
  find_row?: object;
  refund?: Handed | Referral;
  handover?: Handover;
  person?: Draft;
  notify?: { via: "http" | "file" };
  reply?: { via: "http" | "file" };
}

interface State {
  outputs: Outputs;
  failures: Record<string, { node: string; detail: string } | undefined>;
}

const isReferral = (output: object | undefined): output is Referral => output !== undefined && "why" in output;
const classOf = ({ outputs }: State): Classified => outputs.classify ?? (outputs.screen as Classified);
/** A ticket in any other language has gone to a person before this is asked. */
const languageIn = (state: State): Language => classOf(state).language as Language;

function referralIn(state: State): Referral | undefined {
  const { retrieve, answer, find_row, refund } = state.outputs;
  const failure = Object.values(state.failures).find(Boolean);
  if (failure) return { why: "error", detail: `${failure.node}: ${failure.detail}` };
  const found = [refund, find_row, answer, retrieve, classOf(state)].find(isReferral);
  return found && { why: found.why, detail: found.detail };
}

function draftIn({ outputs: { person, quote, answer, refund } }: State): Draft | undefined {
  return (
    person ?? quote ?? (isReferral(answer) ? undefined : answer) ?? (isReferral(refund) ? undefined : refund?.draft)
  );
}

function resultOf(state: State): SupportResult {
  const { screen, classify, handover, refund, notify, reply } = state.outputs;
  const draft = draftIn(state);
  const classified = classify ?? (screen?.asksModel ? undefined : screen);
  return {
    route: handover ? "person" : (classified?.route ?? null),
    language: screen?.language ?? null,
    classified_by: classified?.by ?? null,
    reply: draft?.message ?? null,
    reply_by: draft?.by ?? null,
    reply_via: reply?.via ?? null,
    citations: draft?.citations ?? [],
    refund_run: refund && !isReferral(refund) ? refund.run : null,
    why: handover?.why ?? null,
    group: handover?.group ?? null,
    priority: handover?.priority ?? null,
    notice_via: notify?.via ?? null,
  };
}

const NO_MODELS: Models = { maker: ABSENT_MODEL, checker: ABSENT_MODEL };
const goesOn = (state: State): boolean => referralIn(state) === undefined;
const isRouted = (route: Classified["route"]) => (state: State) => classOf(state).route === route;

const retrievedFor = (by: Classified["by"]) => (state: State) => goesOn(state) && classOf(state).by === by;

const EDGES = [
  {
    from: "screen",
    to: "ask_model",
    when: ({ outputs }: State) => outputs.screen?.asksModel === true,
    label: "a model may judge it",
  },
  { from: "screen", to: "classify", otherwise: true },
  { from: "ask_model", to: "classify" },
  { from: "classify", to: "retrieve", when: isRouted("answer"), label: "a question" },
  { from: "classify", to: "find_row", when: isRouted("refund"), label: "a request for a refund" },
  { from: "classify", to: "handover", when: isRouted("person"), label: "it needs a person" },
  { from: "retrieve", to: "quote", when: retrievedFor("rules"), label: "a passage answers it" },
  { from: "retrieve", to: "answer", when: retrievedFor("model"), label: "there are passages for a model" },
  { from: "answer", to: "reply", when: goesOn, label: "it passed the checks" },
  { from: "find_row", to: "refund", when: goesOn, label: "the export has its row" },
  { from: "refund", to: "reply", when: goesOn, label: "the refund loop has it" },
  { from: ["retrieve", "answer", "find_row", "refund"], to: "handover", otherwise: true },
  { from: ["ask_model", "retrieve", "answer", "find_row", "refund"], to: "handover", on: ["failed", "rejected"] },
  { from: "handover", to: "notify" },
  { from: "notify", to: "person", on: ["done", "failed", "rejected"] },
  { from: ["quote", "person"], to: "reply" },
] as const;

function worksOf(desk: Desk) {
  const { shelf, groups, models } = desk;
  return {
    screen: task({
      name: "screen",
      async run(ticket: Ticket, ctx): Promise<Required<Outputs>["screen"]> {
        const classified = byRules(ticket, groups);
        return { ...classified, asksModel: models !== undefined && !classified.final && !ctx.rulesOnly("classify") };
      },
    }),
    classify: ({ ticket, rules, opinion }: { ticket: Ticket; rules: Classified; opinion?: Opinion }): Classified =>
      opinion ? weigh(opinion, rules, ticket) : rules,
    async retrieve(classified: Classified): Promise<Retrieved | Referral> {
      const passages = (await shelf.corpus())?.passages;
      if (!passages || classified.route !== "answer") return { why: "no_answer" };
      const { queries, language, by } = classified;
      return by === "model"
        ? passagesToRead(passages, queries)
        : passagesToQuote(passages, queries, language as Language);
    },
    quote: ({ passages, language }: Retrieved & { language: Language }): Draft => quote(passages, language),
    findRow: (ticket: Ticket) => findRow(shelf, ticket),
    handover: ({ ticket, referral, group }: { ticket: Ticket; referral: Referral; group?: string }): Handover =>
      handoverOf(groups, ticket, referral, group),
  };
}

/** One run for each ticket. The graph is the same with and without a model, so a run can resume under either. */
export function supportGraph(desk: Desk): Task<TicketInput, SupportResult> {
  const works = worksOf(desk);
  const models = desk.models ?? NO_MODELS;
  const passagesIn = (state: State): Retrieved["passages"] => (state.outputs.retrieve as Retrieved).passages;
  return graph({
    name: "support",
    description: "Answers a ticket, hands it to the refund loop, or passes it to a person.",
    input: Ticket,
    nodes: {
      screen: works.screen,
      ask_model: { task: classifier(models.maker, desk.groups), input: ({ input }) => wholeText(input) },
      classify: {
        task: works.classify,
        input: ({ input, get, outputs }) => ({ ticket: input, rules: get("screen"), opinion: outputs.ask_model }),
      },
      retrieve: works.retrieve,
      quote: { task: works.quote, input: (state) => ({ passages: passagesIn(state), language: languageIn(state) }) },
      answer: {
        task: answerLoop(models, desk.rounds),
        input: (state) => questionOf(state.input, languageIn(state), passagesIn(state)),
      },
      find_row: { task: works.findRow, input: ({ input }) => input },
      refund: {
        task: refunder(desk.refunds),
        input: (state) => ({ ...(state.get("find_row") as Found), language: languageIn(state) }),
      },
      handover: {
        task: works.handover,
        input: (state) => ({
          ticket: state.input,
          referral: referralIn(state) as Referral,
          group: classOf(state).group,
        }),
      },
      notify: notifier(desk.webhooks, desk.lang),
      person: { task: person, input: ({ get }) => get("handover") },
      reply: {
        task: replier(desk.replies),
        input: (state) => ({ ticket: state.input, draft: draftIn(state) as Draft, language: classOf(state).language }),
      },
    },
    edges: EDGES,
    report: resultOf,
    result: resultOf,
  });
}
