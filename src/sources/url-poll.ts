import { checkKeys, misuse } from "../runtime/definition.js";
import { bearerHeader, readUpTo } from "./http.js";
import { jsonMessage } from "./payload.js";
import { type Page, type PollOptions, poll } from "./poll.js";
import { SOURCE_KEYS, type Source, variablesIn } from "./source.js";
import { valueAt } from "./value-at.js";

export interface UrlPollOptions extends Omit<PollOptions, "fetch"> {
  url: string;
  /** The environment variable that holds a bearer token. */
  tokenEnv?: string;
  /** The dotted path of the list in the reply. Default: the reply is the list. */
  list?: string;
  /** Where the reply has the next cursor, or its last entry has, and the query parameter that sends it back. */
  cursor?: { param: string; reply?: string; last?: string };
}

const MAX_REPLY = 8 * 1024 * 1024;

function checkCursor(cursor: NonNullable<UrlPollOptions["cursor"]>): void {
  checkKeys(cursor, ["param", "reply", "last"], "poll: cursor");
  const [path, other] = [cursor.reply, cursor.last].filter((each) => each !== undefined);
  if (typeof cursor.param !== "string" || typeof path !== "string" || other !== undefined)
    throw misuse("poll: cursor needs param, and one of reply and last.");
}

/** Errors name only the host, since a path or a query may hold a key. */
async function replyOf(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<unknown> {
  // A redirect could carry the token to another server.
  const response = await fetch(url, {
    headers: { accept: "application/json", ...headers },
    redirect: "manual",
    signal,
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`${url.host} answered ${response.status}.`);
  }
  if (response.status === 204) return undefined;
  const { bytes, isWhole } = await readUpTo(response, MAX_REPLY);
  if (!isWhole) throw new Error(`The reply of ${url.host} is over 8 MB. Ask for smaller pages.`);
  const message = jsonMessage(bytes);
  if ("data" in message) return message.data;
  throw new Error(`The reply of ${url.host} is not JSON in UTF-8.`);
}

function pageOf(reply: unknown, { list, cursor }: UrlPollOptions): Page {
  const items = reply === undefined ? [] : list === undefined ? reply : valueAt(reply, list);
  if (!Array.isArray(items))
    throw new Error(
      list ? `The reply has no list at "${list}".` : 'The reply is not a list. Say with "list" where it has one.',
    );
  if (!cursor) return { items };
  const next = cursor.reply === undefined ? valueAt(items.at(-1), cursor.last ?? "") : valueAt(reply, cursor.reply);
  if ((typeof next === "string" && next !== "") || typeof next === "number")
    return { items, cursor: String(next), more: items.length > 0 };
  if (cursor.last !== undefined && items.length > 0)
    throw new Error(`The reply's last entry has no text or number at "${cursor.last}".`);
  return { items };
}

/** A poll of a URL that answers GET with JSON. */
export function urlPoll(options: UrlPollOptions): Source {
  checkKeys(options, [...SOURCE_KEYS, "url", "tokenEnv", "list", "cursor", "every", "timeout"], "poll");
  const { url: written, tokenEnv, list, cursor, ...rest } = options;
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw misuse("poll: url must begin with http:// or https://, and have no user or password in it.");
  if (cursor !== undefined) checkCursor(cursor);
  if (list !== undefined && typeof list !== "string") throw misuse("poll: list must be a path such as data.orders.");
  const secrets = tokenEnv === undefined ? [] : variablesIn(tokenEnv, "poll: tokenEnv");
  let headers: Record<string, string> = {};
  const source = poll({
    ...rest,
    async fetch(from, { signal }) {
      const asked = new URL(url);
      if (cursor && from !== undefined) asked.searchParams.set(cursor.param, String(from));
      return pageOf(await replyOf(asked, headers, signal), options);
    },
  });
  return {
    ...source,
    secrets,
    open(inlet) {
      if (tokenEnv !== undefined) headers = bearerHeader(process.env[tokenEnv], tokenEnv);
      if (tokenEnv !== undefined && !headers.authorization)
        throw misuse(`A poll's token is missing. Set ${tokenEnv} in the environment or in the file .env.`);
      return source.open(inlet);
    },
  };
}
