import { randomUUID } from "node:crypto";
import type { EndStatus, JournalEvent, RunStatus } from "../journal/events.js";
import { ROOT } from "../journal/paths.js";
import type { Task } from "../runtime/context.js";
import { checkKeys, checkName, misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Request } from "../runtime/views.js";
import { hasText } from "./shapes.js";

export const MESSAGE = "message";
export const interruption = (message: string): string => `cancel ${message}`;

export interface ChatOptions {
  /** Whose conversation it is. Opening it later as someone else is an error. */
  user?: string;
  role?: string;
}

/** A message and how its reply ended. */
export interface Answered<Output> {
  /** The message's id. */
  message: string;
  text: string;
  status: EndStatus;
  output?: Output;
  reason?: string;
  detail?: string;
}

/** A message whose reply is held up, perhaps behind an earlier one, until these requests are answered. */
export interface Unanswered {
  message: string;
  status: RunStatus;
  output?: undefined;
  reason: string | null;
  detail: string | null;
  requests: Request[];
}

/** One conversation. It holds nothing that the journal does not, so any process may open it again by its id. */
export class Chat<Output> {
  readonly #runtime: Runtime;
  readonly #session: Task<{ user?: string }>;
  readonly #options: ChatOptions;
  /** The id of its run. */
  readonly run: string;

  /** @internal */
  constructor(runtime: Runtime, session: Task<{ user?: string }>, id: string, options: ChatOptions) {
    checkName(id, "A conversation's id");
    checkKeys(options, ["user", "role"], "A chat");
    this.#runtime = runtime;
    this.#session = session;
    this.#options = options;
    this.run = `${session.name}/${id}`;
  }

  /** Records a message, and gives its id without waiting. Sending the same `id` again changes nothing. */
  async post(text: string, options: { id?: string } = {}): Promise<string> {
    if (!hasText(text)) throw misuse("A message must be text that is not empty.");
    const { id = randomUUID() } = options;
    if (!/^[\w.:@-]{1,100}$/.test(id)) throw misuse("A message's id may have up to 100 letters, digits and . : @ _ -");
    await this.#open();
    await this.#runtime.signal(this.run, MESSAGE, { id, text }, { key: id });
    return id;
  }

  /** Waits until the conversation rests, and gives the reply to a message or what is holding it up. */
  async reply(message: string): Promise<Answered<Output> | Unanswered> {
    await this.#open();
    const { result, status, reason, detail, requests } = await this.#runtime.result(this.run);
    const latest = result as Answered<Output> | null;
    const answered =
      latest?.message === message ? latest : (await this.history()).find((each) => each.message === message);
    return answered ?? { message, status, reason, detail, requests };
  }

  async send(text: string, options: { id?: string } = {}): Promise<Answered<Output> | Unanswered> {
    return this.reply(await this.post(text, options));
  }

  /** Cancels the reply that is under way, aborting its tools. The conversation goes on. Gives false if there was none. */
  async cancel(): Promise<boolean> {
    const [current] = await this.unanswered();
    return current !== undefined && this.#runtime.signal(this.run, interruption(current), null, { key: current });
  }

  /** The ids of the messages that have no reply yet, oldest first. */
  async unanswered(): Promise<string[]> {
    const events = await this.#events();
    const answered = new Set(
      events.flatMap((event) =>
        event.type === "run.reported" && event.path === ROOT ? [(event.payload as { message: string }).message] : [],
      ),
    );
    const asked = events.flatMap((event) =>
      event.type === "signal.received" && event.name === MESSAGE ? [(event.payload as { id: string }).id] : [],
    );
    return asked.filter((id) => !answered.has(id));
  }

  /** It also checks that the conversation is this user's. */
  async #open(): Promise<void> {
    const { user, role } = this.#options;
    await this.#runtime.start(this.#session, { user }, { id: this.run, role });
  }

  async #events(): Promise<JournalEvent[]> {
    if (!(await this.#runtime.get(this.run))) return [];
    await this.#open();
    return this.#runtime.events(this.run);
  }

  /** Every message that has been answered, oldest first. */
  async history(): Promise<Answered<Output>[]> {
    const events = await this.#events();
    return events.flatMap((event) =>
      event.type === "run.reported" && event.path === ROOT ? [event.payload as unknown as Answered<Output>] : [],
    );
  }
}
