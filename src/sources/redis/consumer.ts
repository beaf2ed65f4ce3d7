import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { messageOf } from "../../journal/errors.js";
import type { Broker, BrokerMessage } from "../broker.js";
import type { Connection } from "./connection.js";

export interface ConsumerSettings {
  stream: string;
  group: string;
  dataField: string;
  keyField: string;
  reclaimMs: number;
}

type Entry = [id: Buffer, fields: Buffer[]];
type Pending = [id: Buffer, consumer: Buffer, idleMs: number, deliveries: number];

const BLOCK_MS = 1000;
const PAGE = 1000;
const MAX_HEADER = 1000;
const FORGOTTEN_AFTER_MS = 3_600_000;
/** Deleting a consumer forgets what it holds, so the look and the deletion are one step. */
const FORGET_CONSUMERS = `
for _, fields in ipairs(redis.call("XINFO", "CONSUMERS", KEYS[1], ARGV[1])) do
  local each = {}
  for at = 1, #fields, 2 do each[fields[at]] = fields[at + 1] end
  if each.pending == 0 and (each.name == ARGV[2] or each.idle > tonumber(ARGV[3])) then
    redis.call("XGROUP", "DELCONSUMER", KEYS[1], ARGV[1], each.name)
  end
end`;

const pairsOf = <Value>(flat: readonly Value[]): [string, Value][] =>
  flat.flatMap((name, at): [string, Value][] => (at % 2 === 0 ? [[String(name), flat[at + 1] as Value]] : []));

/**
 * One member of a consumer group. Redis deals entries out whatever their keys, so a consumer also takes the earlier entries
 * of its keys that others still hold. It never waits for them, and so not for a dead one either.
 */
export class Consumer implements Broker {
  readonly #redis: Connection;
  readonly #settings: ConsumerSettings;
  readonly #name = `${hostname()}-${process.pid}-${randomBytes(3).toString("hex")}`;
  #hasJoined = false;

  constructor(redis: Connection, settings: ConsumerSettings) {
    this.#redis = redis;
    this.#settings = settings;
  }

  /** A Redis that has lost its data has lost the group too. */
  async #join(): Promise<void> {
    const { stream, group } = this.#settings;
    await this.#redis.send("XGROUP", "CREATE", stream, group, "0", "MKSTREAM").catch((error) => {
      if (!messageOf(error).includes("BUSYGROUP")) throw error;
    });
    await this.#forgetConsumers();
    this.#hasJoined = true;
  }

  /** It is only tidying, which a user who may not run scripts goes without. */
  async #forgetConsumers(): Promise<void> {
    const { stream, group } = this.#settings;
    await this.#redis.send("EVAL", FORGET_CONSUMERS, 1, stream, group, this.#name, FORGOTTEN_AFTER_MS).catch(() => {});
  }

  #messageOf(entry: string, flat: Buffer[] | undefined): BrokerMessage {
    const { stream, dataField, keyField } = this.#settings;
    const id = `${stream}/${entry}`;
    if (!flat) return { id, unreadable: "It was deleted from the stream before it was acknowledged, and may be lost." };
    const fields = new Map(pairsOf(flat));
    const [body, key] = [fields.get(dataField), fields.get(keyField)?.toString("latin1")];
    const others = [...fields].filter(([name, value]) => name !== dataField && value.length <= MAX_HEADER);
    const headers = Object.fromEntries(others.map(([name, value]) => [name.toLowerCase(), value.toString()]));
    if (body) return { id, key, headers, body };
    return { id, key, unreadable: `It has no field "${dataField}". It has: ${[...fields.keys()].join(", ")}.` };
  }

  async #fetch(id: string): Promise<BrokerMessage> {
    const [entry] = await this.#redis.send<Entry[]>("XRANGE", this.#settings.stream, id, id);
    return this.#messageOf(id, entry?.[1]);
  }

  /** The entries that were dealt out and are not acknowledged, up to this one, oldest first. */
  async #pending(last: string): Promise<string[]> {
    const { stream, group } = this.#settings;
    const ids: string[] = [];
    for (let from = "-"; ids.at(-1) !== last; from = `(${ids.at(-1)}`) {
      const page = await this.#redis.send<Pending[]>("XPENDING", stream, group, from, last, PAGE);
      ids.push(...page.map(([id]) => String(id)));
      if (page.length < PAGE) break;
    }
    return ids;
  }

  /** What this consumer left when it last failed, what another has held for too long, or else what is new. */
  async #next(limit: number): Promise<Map<string, BrokerMessage>> {
    const { stream, group, reclaimMs } = this.#settings;
    const [own, stale] = await Promise.all([
      this.#redis.send<Pending[]>("XPENDING", stream, group, "-", "+", limit, this.#name),
      this.#redis.send<Pending[]>("XPENDING", stream, group, "IDLE", reclaimMs, "-", "+", limit),
    ]);
    // They are not claimed, which would forget a deleted entry before its dead letter is stored. Anyone may acknowledge.
    const left = (own.length > 0 ? own : stale).map(([id]) => String(id));
    if (left.length > 0)
      return new Map(await Promise.all(left.map(async (id) => [id, await this.#fetch(id)] as const)));
    const command = [
      "XREADGROUP",
      "GROUP",
      group,
      this.#name,
      "COUNT",
      limit,
      "BLOCK",
      BLOCK_MS,
      "STREAMS",
      stream,
      ">",
    ];
    const entries = (await this.#redis.send<[Buffer, Entry[]][] | null>(...command))?.[0]?.[1] ?? [];
    return new Map(entries.map(([id, fields]) => [String(id), this.#messageOf(String(id), fields)]));
  }

  async #inOrder(limit: number): Promise<BrokerMessage[]> {
    const mine = await this.#next(limit);
    const keys = new Set([...mine.values()].flatMap(({ key }) => key ?? []));
    if (keys.size === 0) return [...mine.values()];
    // Whatever came before and is not in this list has been acknowledged, and so recorded.
    const pending = await this.#pending([...mine.keys()].at(-1) as string);
    const all = await Promise.all(
      pending.map(async (id) => {
        const message = mine.get(id) ?? (await this.#fetch(id));
        return mine.has(id) || (message.key !== undefined && keys.has(message.key)) ? [message] : [];
      }),
    );
    return all.flat();
  }

  async read(limit: number): Promise<BrokerMessage[]> {
    try {
      if (!this.#hasJoined) await this.#join();
      return await this.#inOrder(limit);
    } catch (error) {
      this.#hasJoined = false;
      throw error;
    }
  }

  async ack(messages: readonly BrokerMessage[]): Promise<void> {
    const { stream, group } = this.#settings;
    await this.#redis.send("XACK", stream, group, ...messages.map(({ id }) => id.slice(stream.length + 1)));
  }

  /** Redis cannot tell while there is a hole in what is unread, and this then counts up to a page of it. */
  async lag(): Promise<number | undefined> {
    const { stream, group } = this.#settings;
    const groups = await this.#redis.send<(Buffer | number | null)[][]>("XINFO", "GROUPS", stream);
    const own = groups.map((flat) => Object.fromEntries(pairsOf(flat))).find(({ name }) => String(name) === group);
    if (!own) return this.#redis.send<number>("XLEN", stream);
    const after = `(${own["last-delivered-id"]}`;
    const unread = own.lag ?? (await this.#redis.send<Entry[]>("XRANGE", stream, after, "+", "COUNT", PAGE)).length;
    return Number(unread) + Number(own.pending);
  }

  async close(): Promise<void> {
    if (this.#hasJoined) await this.#forgetConsumers();
    this.#redis.close();
  }
}
