import { isObject, type Json, plain } from "../journal/json.js";
import { checkFunction, checkKeys, type Duration, misuse, positiveMs } from "../runtime/definition.js";
import { baseOf, SOURCE_KEYS, type Source, type SourceOptions } from "./source.js";
import { within } from "./within.js";

export interface Page<Data = Json, Cursor = Json> {
  items: readonly Data[];
  /** Where the next poll begins. Default: where this one did. */
  cursor?: Cursor;
  /** There is another page, so the next poll is at once. */
  more?: boolean;
}

export interface PollOptions<Data = Json, Cursor = Json> extends SourceOptions<Data> {
  /** Gives what is new since the cursor, which is undefined at first. `room` is how many more runs the loop has room for. */
  fetch(
    cursor: Cursor | undefined,
    call: { signal: AbortSignal; room: number },
  ): Page<Data, Cursor> | Promise<Page<Data, Cursor>>;
  /** Default: `"1m"`. */
  every?: Duration;
  /** Of one call. Default: `"1m"`. */
  timeout?: Duration;
}

/** Asks a function for new items. Its cursor is kept in the store, and moves only once the items are recorded. */
export function poll<Data = Json, Cursor = Json>(options: PollOptions<Data, Cursor>): Source {
  checkKeys(options, [...SOURCE_KEYS, "fetch", "every", "timeout"], "poll");
  checkFunction(options.fetch, "poll: fetch");
  const everyMs = positiveMs(options.every ?? "1m", "poll: every");
  const timeoutMs = positiveMs(options.timeout ?? "1m", "poll: timeout");
  return {
    ...baseOf("poll", options),
    open: (inlet) => ({
      async look(room) {
        const { value: cursor, keep } = await inlet.recall<Cursor>();
        const before = JSON.stringify(cursor);
        const page = await within(
          timeoutMs,
          "The poll",
          (signal) => options.fetch(cursor, { signal, room }),
          inlet.signal,
        );
        if (!isObject(page) || !Array.isArray(page.items)) throw misuse("A poll must give { items, cursor, more }.");
        const next = plain(page.cursor, "The poll's cursor");
        const hasMoved = next !== undefined && JSON.stringify(next) !== before;
        if (page.items.length > 0) await inlet.take({ data: page.items });
        // If another server has moved it meanwhile, the next poll goes on from there.
        if (hasMoved) await keep(next as Cursor);
        return inlet.now() + (page.more && hasMoved ? 0 : everyMs);
      },
    }),
  };
}
