import { createHash, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { LoopwrightError, messageOf } from "../errors.js";
import { sha256 } from "../json.js";
import type { BucketSettings } from "./settings.js";

interface Reply {
  status: number;
  body: Buffer;
  /** S3's name for what went wrong. Nothing else of a refusal is shown, since it can quote the request's credentials. */
  code: string | undefined;
}

const ANSWER_MS = 15_000;
/** A transfer is given up if it is slower than this, about 100 KB a second. */
const BYTES_PER_MS = 100;
const LONGEST_MS = 3_600_000;
const AWAY = "Check the endpoint, and that the server is running. Every run goes on from where it stopped.";

const HINTS: readonly [code: RegExp, hint: string][] = [
  [/^NoSuchBucket/, "Check the bucket's name, or create it."],
  [/^(InvalidAccessKeyId|SignatureDoesNotMatch)/, "Check the access key's id and its secret."],
  [/Token/, "Renew the session token, and start this process again."],
  [/^RequestTimeTooSkewed/, "Set this machine's clock."],
  [/Redirect|^AuthorizationHeaderMalformed|^3\d\d$/, "Check the region and the endpoint. No redirect is followed."],
  [/^(AccessDenied|403)/, "The key must be allowed to list the bucket, and to get, put and delete objects."],
];

const isPassing = ({ status, code }: Reply): boolean =>
  status >= 500 || status === 429 || status === 408 || code === "RequestTimeout";

/** Objects under one prefix of a bucket. Each call is safe to repeat, and waits out an outage as the store does. */
export class Bucket {
  /** `s3://bucket/prefix at https://host`. */
  readonly place: string;
  readonly #settings: BucketSettings;
  readonly #client: AwsClient;
  readonly #patienceMs: number;
  #failed = false;
  #trial: Promise<void> | undefined;

  constructor(settings: BucketSettings, patienceMs: number) {
    this.place = `${settings.name} at ${new URL(settings.root).origin}`;
    this.#settings = settings;
    this.#client = new AwsClient({ ...settings.credentials, service: "s3", region: settings.region });
    this.#patienceMs = patienceMs;
  }

  async #exchange(method: string, path: string, bytes: Buffer | undefined): Promise<Reply> {
    // With these the server refuses bytes that were changed on the way.
    const headers = bytes && {
      "x-amz-content-sha256": sha256(bytes),
      "content-md5": createHash("md5").update(bytes).digest("base64"),
    };
    const body = bytes as Uint8Array<ArrayBuffer> | undefined;
    const request = await this.#client.sign(this.#settings.root + path, { method, headers, body });
    const late = new AbortController();
    const allow = (size: number): NodeJS.Timeout =>
      setTimeout(
        () => late.abort(new Error("it did not answer in time")),
        Math.min(ANSWER_MS + size / BYTES_PER_MS, LONGEST_MS),
      );
    let timer = allow(bytes?.length ?? 0);
    try {
      const response = await fetch(request, { redirect: "manual", signal: late.signal });
      clearTimeout(timer);
      timer = allow(Number(response.headers.get("content-length")) || 0);
      const body = Buffer.from(await response.arrayBuffer());
      const code = response.ok ? undefined : /<Code>(\w{1,60})<\/Code>/.exec(body.toString("latin1", 0, 4096))?.[1];
      return { status: response.status, body, code };
    } finally {
      clearTimeout(timer);
    }
  }

  #fault(said: string, hint: string): LoopwrightError {
    this.#failed = true;
    return new LoopwrightError("STORE_UNAVAILABLE", `Cannot use ${this.place}: ${said}. ${hint}`);
  }

  /** Gives nothing if there is no such object. */
  async #send(
    method: string,
    path: string,
    bytes?: Buffer,
    patienceMs = this.#patienceMs,
  ): Promise<Buffer | undefined> {
    for (const began = performance.now(); ; ) {
      const reply = await this.#exchange(method, path, bytes).catch(messageOf);
      if (typeof reply !== "string" && !isPassing(reply)) {
        const { status, code, body } = reply;
        if (status < 300) return body;
        if (code === "NoSuchKey" && method !== "PUT") return undefined;
        const hint = HINTS.find(([known]) => known.test(code ?? String(status)))?.[1];
        throw this.#fault(`it answered ${code ?? status}`, hint ?? "Check the endpoint and the bucket's name.");
      }
      const failingMs = performance.now() - began;
      if (failingMs >= patienceMs)
        throw this.#fault(typeof reply === "string" ? reply : `it answered ${reply.code ?? reply.status}`, AWAY);
      await delay(Math.min(1000, 20 + failingMs / 4) * (1 + Math.random()));
    }
  }

  /** Fails unless the bucket exists and knows the key. It changes nothing; some servers make a bucket for any put. */
  async probe(patienceMs = this.#patienceMs): Promise<void> {
    const query = `?list-type=2&max-keys=1&prefix=${encodeURIComponent(this.#settings.prefix)}`;
    const listing = await this.#send("GET", query, undefined, patienceMs);
    if (!listing?.includes("<ListBucketResult"))
      throw this.#fault("it does not answer as S3 does", "Check the endpoint.");
  }

  async put(name: string, bytes: Buffer): Promise<void> {
    await this.#send("PUT", this.#settings.prefix + name, bytes);
  }

  get(name: string): Promise<Buffer | undefined> {
    return this.#send("GET", this.#settings.prefix + name);
  }

  async delete(name: string): Promise<void> {
    await this.#send("DELETE", this.#settings.prefix + name);
  }

  /** Puts, gets and deletes a small object. */
  async tryOut(): Promise<void> {
    const name = `trial-${randomUUID()}`;
    await this.probe();
    await this.put(name, Buffer.from(name));
    const back = await this.get(name);
    await this.delete(name);
    if (back?.toString() !== name) throw this.#fault("it did not give back what was put", "Check the endpoint.");
    this.#failed = false;
  }

  /** After a failure, fails until the bucket works again. */
  async recovered(): Promise<void> {
    if (!this.#failed) return;
    this.#trial ??= this.tryOut().finally(() => {
      this.#trial = undefined;
    });
    await this.#trial;
  }
}
