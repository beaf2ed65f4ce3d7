import { stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import {
  type LanguageModel,
  LoopwrightError,
  type Model,
  type Pass,
  type Recipe,
  type Report,
  recipe,
  type Settings,
  type Task,
} from "../../index.js";
import { nameOfModel, translateFileNote } from "../../kit.js";
import type { RefundOptions } from "../refunds/index.js";
import { type GroupSettings, type Groups, loadGroups, toGroups } from "./groups.js";
import { NOTES } from "./notes.js";
import type { Webhooks } from "./people.js";
import { poster } from "./post.js";
import { readTickets } from "./read.js";
import { openRefunds, REFUND_FLAGS, type RefundDoor } from "./refund-door.js";
import { report } from "./report.js";
import { Shelf } from "./shelf.js";
import { type Desk, supportGraph } from "./task.js";
import { clipped, type SupportResult, type TicketInput } from "./ticket.js";
import { TRANSLATIONS } from "./translations.js";
import { VIEWS } from "./views.js";

export type { Duty, GroupSettings } from "./groups.js";
export type { CitedPassage, SupportResult, TicketInput, Why } from "./ticket.js";

export interface SupportOptions {
  /** The folder of help pages. Default: one named `knowledge` beside the tickets. */
  knowledge?: string;
  /** The file of the shop's export, as the refund loop reads it. Without it, refunds go to a person. */
  orders?: string;
  /** The shop's refund loop, such as its gateway in code. */
  refunds?: RefundOptions;
  /** By name. Default: safety, legal, billing, shipping, technical and general. */
  groups?: Record<string, GroupSettings>;
  /** Without one, a group is told by a file. */
  webhook?: string;
  /** Without one, replies are written to files. */
  replyUrl?: string;
  /** Without one, rules classify, and answers are quotations. */
  model?: Model | LanguageModel;
  /** Default: the model. */
  checkerModel?: Model | LanguageModel;
}

const OPTIONS = {
  knowledge: { value: "FOLDER", description: "the help pages to answer from (default: knowledge, beside the tickets)" },
  orders: { value: "FILE", description: "the shop's export of refund requests; without it, refunds go to a person" },
  groups: { value: "FILE", description: "the groups of staff and their keywords, in YAML" },
  webhook: { value: "URL", description: "tell groups of their tickets here, and not by files" },
  replyUrl: { value: "URL", description: "send replies here, and not to files" },
  ...REFUND_FLAGS,
};

interface Setup extends Desk {
  door: RefundDoor | undefined;
  /** How the knowledge folder was chosen. Unknown until the first pass, if no option names it. */
  found: "given" | "beside" | "last" | undefined;
  passes: number;
  /** Rows of this pass that were left alone. */
  closed: number;
}

const LAST_FOLDER = "support/knowledge";
const LISTED = 3;

function webhooksOf(groups: Groups, common: string | undefined): Webhooks {
  const rest = common === undefined ? undefined : poster(common, "--webhook", process.env.LOOPWRIGHT_WEBHOOK_TOKEN);
  // A group's own webhook may be another company's, so it is not given the token.
  const own = new Map(groups.map(({ name, webhook }) => [name, webhook && poster(webhook, `The webhook of ${name}`)]));
  return (group) => own.get(group) || rest;
}

async function setUp(own: SupportOptions, settings: Settings): Promise<Setup> {
  const { options } = settings;
  const { knowledge = own.knowledge, orders = own.orders, webhook = own.webhook, replyUrl = own.replyUrl } = options;
  if (orders === undefined && Object.keys(options).some((name) => name in REFUND_FLAGS))
    throw new LoopwrightError("INVALID_OPTION", "The refund loop's flags need the shop's export. Give --orders too.");
  const groups = options.groups === undefined ? toGroups(own.groups) : loadGroups(options.groups);
  const door = orders === undefined ? undefined : await openRefunds(own.refunds ?? {}, settings);
  const maker = settings.model ?? own.model;
  return {
    shelf: new Shelf(knowledge, door && { file: orders as string, policy: door.policy }),
    groups,
    models: maker && { maker, checker: settings.checkerModel ?? own.checkerModel ?? maker },
    rounds: settings.maxRounds,
    refunds: door?.loop,
    webhooks: webhooksOf(groups, webhook),
    replies: replyUrl === undefined ? undefined : poster(replyUrl, "--reply-url", process.env.LOOPWRIGHT_REPLY_TOKEN),
    lang: settings.lang,
    door,
    found: knowledge === undefined ? undefined : "given",
    passes: 0,
    closed: 0,
  };
}

const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? false;

/** Looks beside the tickets, and else takes the last one, so that a pass which only resumes answers from the same. */
async function chooseKnowledge({ inputs, runtime }: Pass, setup: Setup): Promise<void> {
  const { shelf } = setup;
  const last = await runtime.shared.get<string>(LAST_FOLDER);
  const beside = inputs
    .flatMap((input) => [input, dirname(input)])
    .flatMap((home) => [join(home, "knowledge"), join(home, "知识库")]);
  for (const folder of shelf.folder === undefined ? [...beside, ...(last.value ? [last.value] : [])] : []) {
    if (!(await isFolder(folder))) continue;
    [shelf.folder, setup.found] = [folder, beside.includes(folder) ? "beside" : "last"];
    break;
  }
  const corpus = await shelf.corpus();
  if (shelf.folder === undefined) return;
  if (corpus?.passages.length === 0) {
    const message = `The knowledge folder ${shelf.folder} has no text. It takes .md, .txt, .docx, .doc and .pdf files.`;
    throw new LoopwrightError("INVALID_OPTION", message);
  }
  const value = resolve(shelf.folder);
  if (value !== last.value) await runtime.shared.commit([{ key: LAST_FOLDER, version: last.version, value }]);
}

async function prepare(pass: Pass, setup: Setup): Promise<void> {
  setup.shelf.forget();
  // A wrong path is refused at the start. A file that breaks later, under --watch, sends its tickets to a person.
  if (setup.passes++ === 0) {
    await chooseKnowledge(pass, setup);
    await setup.shelf.orders();
  }
  await setup.shelf.keep(pass.runtime);
  await setup.door?.prepare(pass, await setup.shelf.newStops());
}

async function notesOn({ shelf, models, found, closed, lang }: Setup): Promise<string[]> {
  const words = NOTES[lang];
  const [corpus, exported] = await Promise.all([shelf.corpus(), shelf.orders()]);
  const [skipped, problems] = [corpus?.skipped ?? [], exported?.problems ?? []];
  const first = (lines: string[]): string =>
    clipped(
      lines
        .slice(0, LISTED)
        .join(" ")
        .replace(/\p{Cc}/gu, " "),
      600,
    );
  return [
    models ? words.model(nameOfModel(models.maker)) : words.rules,
    found && corpus ? words[found](shelf.folder as string, corpus.files.length) : words.noKnowledge,
    skipped.length > 0 &&
      words.skipped(
        skipped.length,
        first(skipped.map(({ file, reason }) => `${file}: ${translateFileNote(reason, lang)}`)),
      ),
    closed > 0 && words.closed(closed),
    !exported && words.noOrders,
    problems.length > 0 &&
      words.badRows(
        shelf.export?.file ?? "",
        problems.length,
        first(problems.map(({ row, message }) => `${row}: ${message}`)),
      ),
  ].filter((note) => note !== false);
}

async function close(pass: Pass, setup: Setup): Promise<Report> {
  const [own, refunds] = [await report(pass, setup.lang), await setup.door?.report(pass)];
  const notes = await notesOn(setup).catch((error: Error) => [error.message]);
  setup.closed = 0;
  return {
    totals: [...own.totals, ...(refunds?.totals ?? [])],
    notes: [...notes, ...own.notes, ...(refunds?.notes ?? [])],
    errors: [...own.errors, ...(refunds?.errors ?? [])],
  };
}

/** The support recipe with a shop's own parts. Flags win over what is given here. */
export function support(own: SupportOptions = {}): Recipe<TicketInput, string, unknown> {
  const made = recipe<TicketInput, string, Setup>({
    name: "support",
    description: {
      en: "Answers tickets from help pages, hands refunds to the refund loop, and passes the rest to people.",
      zh: "根据帮助文档答复工单，退款交给退款流程，其余转给人工。",
    },
    translations: TRANSLATIONS,
    options: OPTIONS,
    setup: (settings) => setUp(own, settings),
    task: (setup): Task<TicketInput, SupportResult> => supportGraph(setup),
    extensions: [".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson"],
    async read({ bytes }, setup) {
      if (await setup.shelf.isExport(bytes)) return { items: [] };
      const { items, problems, closed } = await readTickets(bytes);
      setup.closed += closed;
      return { items, problems };
    },
    async attach(process, { shelf, door }) {
      shelf.attach(process);
      if (process.fork) shelf.folder ??= (await process.runtime.shared.get<string>(LAST_FOLDER)).value;
      await door?.attach(process);
    },
    prepare,
    report: close,
    views: VIEWS,
    secrets: { env: ["LOOPWRIGHT_WEBHOOK_TOKEN", "LOOPWRIGHT_REPLY_TOKEN"] },
  });
  return made as Recipe<TicketInput, string, unknown>;
}

export default support();
