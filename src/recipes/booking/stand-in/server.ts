import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { LoopwrightError, type Runtime } from "../../../index.js";
import { BODIES, faultOf, type Kind, Search } from "../protocol.js";
import { type Books, FileBooks, useStoredBooks } from "./books.js";
import { Desk } from "./desk.js";

export interface StandInOptions {
  /** The SQLite file of its books, made at the first write. */
  file: string;
  /** @internal Keeps its books in this runtime's store, in place of the file. */
  runtime?: Runtime;
  /** On 127.0.0.1. Default: any that is free. */
  port?: number;
  /** The bearer token that it asks for. Default: none. */
  token?: string;
  /** How long a hold lasts. Default: 1,800. */
  holdSeconds?: number;
  /** Milliseconds since 1970. Default: `Date.now`. */
  now?: () => number;
}

export interface StandIn {
  url: string;
  /** @internal Lets the process exit while it listens. */
  unref(): void;
  close(): Promise<void>;
}

type Answer = [status: number, body: object];

const MAX_BODY_BYTES = 256 * 1024;
const NOTICE = "This is a stand-in supplier. It books nothing real, takes no money and sends no e-mail.";

const error = (status: number, reason: string, message: string): Answer => [status, { reason, message }];

async function atDesk(
  options: StandInOptions,
  mode: "read" | "write",
  work: (desk: Desk, books: Books) => Answer,
): Promise<Answer> {
  const { file, runtime, now = Date.now, holdSeconds = 1800 } = options;
  const use = (books: Books): Answer => work(new Desk(books, now(), holdSeconds * 1000), books);
  return runtime ? useStoredBooks(runtime, use) : FileBooks.use(file, mode, use);
}

async function read({ pathname, searchParams }: URL, options: StandInOptions): Promise<Answer> {
  if (pathname === "/books") return atDesk(options, "read", (desk) => [200, desk.statement()]);
  if (pathname === "/offers") {
    const { data, error: fault } = Search.safeParse(Object.fromEntries(searchParams));
    if (!data) return error(400, "invalid_request", faultOf(fault));
    return atDesk(options, "read", (desk) => [200, { offers: desk.offers(data) }]);
  }
  const [, kind, key = ""] = pathname.split("/");
  return atDesk(options, "read", (_, books) => {
    const [entry] = books.find({ kind: kind as Kind, key });
    return entry ? [200, entry.reply] : error(404, "not_found", "No request had this key.");
  });
}

async function write(request: IncomingMessage, kind: Kind, options: StandInOptions): Promise<Answer> {
  const { "idempotency-key": key, "content-length": length, "content-type": type } = request.headers;
  if (typeof key !== "string" || !/^[\w-]{1,255}$/.test(key))
    return error(400, "invalid_request", "Idempotency-Key must be up to 255 letters, digits, - and _.");
  if (!(Number(length) <= MAX_BODY_BYTES) || !type?.startsWith("application/json"))
    return error(400, "invalid_request", "The body must be application/json, with a Content-Length up to 256 KB.");
  const given: unknown = await text(request)
    .then(JSON.parse)
    .catch(() => undefined);
  const { data, error: fault } = BODIES[kind].safeParse(given);
  if (!data) return error(400, "invalid_request", given === undefined ? "The body is not JSON." : faultOf(fault));
  return atDesk(options, "write", (desk, books) => {
    const [earlier] = books.find({ kind, key });
    if (!earlier) return [200, desk.enter(kind, key, data)];
    if (isDeepStrictEqual(earlier.body, data)) return [200, earlier.reply];
    return error(422, "key_reused", "This key was used with another body.");
  });
}

async function answer(request: IncomingMessage, options: StandInOptions): Promise<Answer> {
  const url = new URL(request.url ?? "/", "http://127.0.0.1");
  const kind = url.pathname.slice(1);
  // The books hold names, so a web page that points its own host name here gets nothing.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host ?? ""))
    return error(403, "forbidden", "Address it as 127.0.0.1 or localhost.");
  if (options.token && request.headers.authorization !== `Bearer ${options.token}`)
    return error(401, "unauthorized", "The bearer token is missing or wrong.");
  if (request.method === "GET") return read(url, options);
  if (request.method === "POST" && Object.hasOwn(BODIES, kind)) return write(request, kind as Kind, options);
  return error(405, "invalid_request", `POST goes to one of: ${Object.keys(BODIES).join(", ")}.`);
}

/** Starts a supplier on loopback that speaks the whole protocol and books nothing real. Every reply says so. */
export async function serveStandIn(options: StandInOptions): Promise<StandIn> {
  const { port = 0, holdSeconds = 1 } = options;
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new LoopwrightError("INVALID_OPTION", "The stand-in's port must be a whole number up to 65535.");
  if (!(holdSeconds > 0 && holdSeconds <= 1e8))
    throw new LoopwrightError("INVALID_OPTION", "The stand-in's holds must last a number of seconds above 0.");
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, options).catch((thrown: Error) =>
      error(500, "broken", `${options.file}: ${thrown.message}`),
    );
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...body, stand_in: true, notice: NOTICE }));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    unref: () => void server.unref().on("connection", (socket) => socket.unref()),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
