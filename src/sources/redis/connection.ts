import { codeOf, LoopwrightError, messageOf } from "../../journal/errors.js";
import { misuse } from "../../runtime/definition.js";

type Library = typeof import("@redis/client");

interface Client {
  readonly isOpen: boolean;
  connect(): Promise<unknown>;
  sendCommand(command: string[], options: object): Promise<unknown>;
  destroy(): void;
}

const TIMEOUT_MS = 10_000;

function addressOf(written: string): URL {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  const isSound = url && /^rediss?:$/.test(url.protocol) && url.hostname && /^(\/\d*)?$/.test(url.pathname);
  if (isSound && !url.search && !url.hash && !/%(?![0-9a-f]{2})/i.test(written)) return url;
  // It is not shown, since a password with a stray sign in it could be anywhere.
  throw misuse(
    "The URL of Redis must be like redis://user:password@host:6379/0, or rediss:// for TLS, with signs in the password percent-encoded.",
  );
}

/** One connection to Redis, made when it is needed and again after it breaks. Its errors never hold the password. */
export class Connection {
  readonly #library: Library;
  readonly #url: URL;
  #current: { client: Client; ready: Promise<unknown> } | undefined;
  #isClosed = false;

  private constructor(library: Library, url: URL) {
    this.#library = library;
    this.#url = url;
  }

  /** The client is an optional peer, so that nobody else needs it. */
  static async to(written: string): Promise<Connection> {
    const url = addressOf(written);
    const library = await import("@redis/client").catch((error) => {
      if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
      throw misuse("A Redis source needs one more package. Install it beside loopwright: npm install @redis/client@6");
    });
    return new Connection(library, url);
  }

  #connected(): { client: Client; ready: Promise<unknown> } {
    if (this.#isClosed) throw new Error("The connection is closed.");
    if (this.#current?.client.isOpen) return this.#current;
    // The source has its own pauses between attempts, and shows as failing meanwhile.
    const socket = { reconnectStrategy: false, connectTimeout: TIMEOUT_MS } as const;
    const client = this.#library.createClient({ url: this.#url.href, RESP: 2, socket });
    client.on("error", () => {});
    this.#current = { client, ready: client.connect() };
    return this.#current;
  }

  #drop(client: Client | undefined): void {
    if (client?.isOpen) client.destroy();
  }

  /** Text in the reply comes as bytes. */
  async send<Reply>(...command: (string | number)[]): Promise<Reply> {
    let timer: NodeJS.Timeout | undefined;
    try {
      const { client, ready } = this.#connected();
      const typeMapping = { [this.#library.RESP_TYPES.BLOB_STRING]: Buffer };
      const silence = new Promise<never>((_, reject) => {
        timer = setTimeout(() => {
          reject(new Error(`No answer within ${TIMEOUT_MS / 1000} s.`));
          this.#drop(client);
        }, TIMEOUT_MS);
      });
      const reply = ready.then(() => client.sendCommand(command.map(String), { typeMapping }));
      return (await Promise.race([reply, silence])) as Reply;
    } catch (error) {
      const { host, password } = this.#url;
      const forms = password ? [password, decodeURIComponent(password)] : [];
      const text = forms.reduce(
        (rest, form) => rest.replaceAll(form, "[[secret]]"),
        messageOf(error) || `${codeOf(error)}`,
      );
      throw new LoopwrightError("BROKER_UNAVAILABLE", `Redis at ${host}: ${text}`);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#drop(this.#current?.client);
  }
}
