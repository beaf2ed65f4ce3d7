import type { Json } from "../journal/json.js";
import { checkFunction, checkKeys, count } from "../runtime/definition.js";
import { jsonMessage } from "./payload.js";
import { baseOf, type Inlet, type Message, SOURCE_KEYS, type Source, type SourceOptions } from "./source.js";

export type BrokerMessage = {
  /** The same each time that it is delivered, and no other message's: a stream entry's id, a partition and offset. */
  id: string;
  /** Messages with one key are recorded in their order. */
  key?: string;
  headers?: Record<string, string>;
} & ({ /** JSON in UTF-8. */ body: Uint8Array } | { /** Why it has no body. */ unreadable: string });

/** What a broker must do. Each method may throw; the source then fails, and goes on with `read` after a pause. */
export interface Broker {
  /**
   * Gives about `limit` messages, or none after a second or so. One that is not acknowledged must come again, here or to
   * another consumer. Before each message, the list must have every earlier one of its key that is not acknowledged yet.
   */
  read(limit: number): Promise<readonly BrokerMessage[]>;
  /** They are all on disk, as runs, signals or dead letters. It is always the whole of the last read. */
  ack(messages: readonly BrokerMessage[]): Promise<void>;
  /** How many messages are not acknowledged yet. */
  lag?(): Promise<number | undefined>;
  close?(): void | Promise<void>;
}

export interface BrokerOptions<Data = Json> extends SourceOptions<Data> {
  /** Called once. Throw for a mistake in the settings; connect in `read`. */
  open(loop: { task: string }): Broker | Promise<Broker>;
  /** How many messages are read at once. Default: 100. */
  batch?: number;
}

const MAX_BODY = 8 * 1024 * 1024;

function contentOf(message: BrokerMessage): Message {
  if ("unreadable" in message) return { unreadable: message.unreadable };
  return message.body.length > MAX_BODY ? { unreadable: "It is over 8 MB." } : jsonMessage(message.body);
}

/**
 * Keys go side by side, and so share commits; within a key, each message waits until the one before it is on disk.
 * Recording one twice changes nothing, so even a consumer that wakes from a long stall cannot disturb the order.
 */
async function record(inlet: Inlet, messages: readonly BrokerMessage[]): Promise<void> {
  const lanes = new Map<unknown, Promise<unknown>>();
  for (const message of messages) {
    const [lane, { id: key, headers }] = [message.key ?? message, message];
    const take = (): Promise<unknown> => inlet.take({ ...contentOf(message), key, headers });
    lanes.set(lane, (lanes.get(lane) ?? Promise.resolve()).then(take));
  }
  for (const result of await Promise.allSettled(lanes.values())) if (result.status === "rejected") throw result.reason;
}

/** Takes messages from a broker, in order for each key, and acknowledges them once they are on disk. */
export function broker<Data = Json>(options: BrokerOptions<Data>): Source {
  checkKeys(options, [...SOURCE_KEYS, "open", "batch"], "broker");
  checkFunction(options.open, "broker: open");
  const batch = count(options.batch ?? 100, "batch");
  return {
    ...baseOf("broker", options),
    async open(inlet) {
      const opened = await options.open({ task: inlet.task });
      return {
        async look(room) {
          const messages = await opened.read(Math.min(room, batch));
          await record(inlet, messages);
          if (messages.length > 0) await opened.ack(messages);
          return inlet.now();
        },
        lag: async () => opened.lag?.(),
        close: () => opened.close?.(),
      };
    },
  };
}
