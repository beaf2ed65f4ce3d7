import {
  type CallToolResult,
  Client,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../journal/errors.js";
import type { JsonObject } from "../../journal/json.js";
import { VERSION } from "../../runtime/release.js";
import { faultOfCall, isLoss, isRefusedHandshake, isStale, isTimeout, notSent } from "./faults.js";
import type { Address, Server } from "./settings.js";
import { stdioTransport } from "./stdio.js";
import { withVariables } from "./variables.js";

/** What the journal keeps of a tool. */
export interface Listed {
  name: string;
  description?: string;
  input: JsonObject;
  output?: JsonObject;
  /** What its annotations say. */
  claims?: "read" | "idempotent";
}

export interface Listing {
  tools: Listed[];
  instructions?: string;
}

interface Link {
  client: Client;
  transport: Transport;
}

/** For servers that do not say when their list changes. */
const LIST_LIFE_MS = 60_000;
const MAX_PAGES = 1000;
export const PING_MS = 2000;

function listed({ name, description, title, inputSchema, outputSchema, annotations = {} }: Tool): Listed {
  const claims = annotations.readOnlyHint ? "read" : annotations.idempotentHint ? "idempotent" : undefined;
  const [input, output] = [inputSchema as JsonObject, outputSchema as JsonObject | undefined];
  return { name, description: description ?? title, input, output, claims };
}

function httpTransport({ url, headers }: Extract<Address, { url: string }>): Transport {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) throw new Error("Its url must begin with http:// or https://.");
  if (parsed.username || parsed.password) throw new Error("Its url may not hold a password. Give it in headers.");
  return new StreamableHTTPClientTransport(parsed, { requestInit: { headers } });
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** One server, for all of a runtime's runs. It connects when it is needed, and again whenever the link was lost. */
export class Connection {
  readonly #server: Server;
  readonly #withhold: (secret: string) => void;
  readonly #ending = new Set<Promise<void>>();
  #secrets: readonly string[] = [];
  #link: Link | undefined;
  #ready: Promise<Link> | undefined;
  #listing: { value: Promise<Listing>; until: number } | undefined;
  #log = "";
  #closed = false;
  /** The last list that the server gave. */
  known: Listing | undefined;
  /** When listing last failed, unless it has connected since. */
  failedAt: number | undefined;

  constructor(server: Server, withhold: (secret: string) => void = () => {}) {
    this.#server = server;
    this.#withhold = withhold;
  }

  /** Done before any text is cut, which could leave half a secret. */
  blanked(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "[[secret]]"), text);
  }

  #explain(error: unknown): string {
    const status = error instanceof SdkHttpError ? `HTTP ${error.status}. ` : "";
    const cause = isTimeout(error) ? "It did not answer in time." : this.blanked(messageOf(error)).slice(0, 1000);
    const log = isLoss(error) || !this.#ready ? this.blanked(this.#log).trim().slice(-600) : "";
    return `The MCP server "${this.#server.name}": ${status}${cause.replace(/\.?$/, ".")}${log && ` Its last output: ${log}`}`;
  }

  async #shakeHands(address: Address, mode: "legacy" | "auto"): Promise<Link> {
    if (this.#closed) throw new Error("The runtime is closed.");
    this.#log = "";
    const hear = (text: string): void => {
      this.#log = (this.#log + text).slice(-20_000);
    };
    const onChanged = (): void => {
      this.#listing = undefined;
    };
    const client = new Client(
      { name: "loopwright", version: VERSION },
      {
        logger: {},
        listMaxPages: MAX_PAGES,
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        versionNegotiation: { mode },
      },
    );
    const link = { client, transport: "url" in address ? httpTransport(address) : stdioTransport(address, hear) };
    this.#link = link;
    await client.connect(link.transport, { timeout: this.#server.connectTimeoutMs }).catch(async (error) => {
      // Its last output, which says why, may still be on its way.
      await this.#end(link);
      throw error;
    });
    return link;
  }

  async #connect(): Promise<Link> {
    const { address, secrets } = withVariables(this.#server.address);
    this.#secrets = secrets;
    secrets.forEach(this.#withhold);
    // The older handshake comes first, since some servers that know only that one end at any other first message.
    const link = await this.#shakeHands(address, "legacy").catch((error) =>
      isRefusedHandshake(error) ? this.#shakeHands(address, "auto") : Promise.reject(error),
    );
    let checking = false;
    link.client.onclose = () => this.#drop(link);
    // Over HTTP a reply's stream can break with no word to the call, which would then wait out its timeout.
    link.client.onerror = async () => {
      if (checking) return;
      checking = true;
      if (await this.#hasDied(link)) this.#drop(link);
      checking = false;
    };
    this.failedAt = undefined;
    return link;
  }

  #open(): Promise<Link> {
    this.#ready ??= this.#connect().catch((error) => {
      this.#ready = undefined;
      throw error;
    });
    return this.#ready;
  }

  async #hasDied({ client }: Link): Promise<boolean> {
    return client.ping({ timeout: PING_MS }).then(
      () => false,
      (error) => isLoss(error) || !client.transport,
    );
  }

  #end({ transport }: Link): Promise<void> {
    const ending = transport
      .close()
      .catch(() => {})
      .finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
    return ending;
  }

  #drop(link: Link): void {
    if (this.#link !== link) return;
    [this.#link, this.#ready, this.#listing] = [undefined, undefined, undefined];
    void this.#end(link);
  }

  async #fetchList(mayRenew: boolean): Promise<Listing> {
    const link = await this.#open();
    const { client } = link;
    try {
      const timeout = this.#server.connectTimeoutMs;
      const { tools } = await client.listTools(undefined, { timeout, cacheMode: "bypass" });
      if (tools.length === 0 && (this.known?.tools.length || client.getServerCapabilities()?.tools))
        throw new Error("It lists no tools.");
      const callable = tools.filter(({ execution }) => execution?.taskSupport !== "required");
      this.known = { tools: callable.map(listed), instructions: client.getInstructions() };
      return this.known;
    } catch (error) {
      if (isLoss(error)) this.#drop(link);
      if (mayRenew && isLoss(error)) return this.#fetchList(false);
      throw error;
    }
  }

  /** Every page of its tools. */
  list(): Promise<Listing> {
    if (this.#listing && performance.now() < this.#listing.until) return this.#listing.value;
    const value = this.#fetchList(true).catch((error) => {
      [this.#listing, this.failedAt] = [undefined, performance.now()];
      throw new Error(this.#explain(error));
    });
    this.#listing = { value, until: performance.now() + LIST_LIFE_MS };
    return value;
  }

  /** A link that has died unnoticed would leave an effect in doubt for nothing, so for one it is tried first. */
  async #linkFor(isEffect: boolean): Promise<Link> {
    const link = await this.#open();
    if (isEffect && (await this.#hasDied(link))) this.#drop(link);
    return this.#open();
  }

  async call(
    { name, input }: Listed,
    args: JsonObject,
    terms: { isEffect: boolean; timeoutMs: number; signal: AbortSignal },
  ): Promise<CallToolResult> {
    const { isEffect, timeoutMs: timeout, signal } = terms;
    // With no output schema here, the SDK cannot report a call that ran as one with bad arguments.
    const toolDefinition = { name, inputSchema: input } as Tool;
    for (let mayRenew = true; ; mayRenew = false) {
      const link = await unlessAborted(this.#linkFor(isEffect), signal).catch((error) => {
        throw notSent(this.#explain(error));
      });
      try {
        return await link.client.callTool({ name, arguments: args }, { timeout, signal, toolDefinition });
      } catch (error) {
        if (signal.aborted) throw signal.reason;
        const fault = faultOfCall(error, this.#explain(error));
        if (!isStale(error) || !(await this.#hasDied(link))) throw fault;
        this.#drop(link);
        if (!mayRenew) throw fault;
      }
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    const link = this.#link;
    if (link?.transport instanceof StreamableHTTPClientTransport)
      await unlessAborted(link.transport.terminateSession(), AbortSignal.timeout(PING_MS)).catch(() => {});
    if (link) this.#drop(link);
    await Promise.all(this.#ending);
  }
}
