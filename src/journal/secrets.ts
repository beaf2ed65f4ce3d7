import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { LoopwrightError } from "./errors.js";
import { type Json, mapStrings, plain } from "./json.js";
import type { Store } from "./store.js";

export interface SecretOptions {
  /** Environment variables whose values are replaced wherever they appear. */
  env?: readonly string[];
  /** More field names to treat as secret. */
  fields?: readonly string[];
  /** Field names that only look secret, such as a paging `token`. */
  except?: readonly string[];
}

const SECRET_FIELDS = [
  "api_key",
  "password",
  "passwd",
  "passphrase",
  "token",
  "secret",
  "access_token",
  "refresh_token",
  "auth_token",
  "client_secret",
  "secret_key",
  "private_key",
  "authorization",
];
const REFERENCE = /\[\[secret:(env:\w+:[0-9a-f]{16}|[0-9a-f]{32})\]\]/g;
/** A shorter value is masked in its own field only: searching text for it would mangle innocent words. */
export const MIN_SEARCHED = 8;
const MAX_REMEMBERED = 256;

const fieldKey = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();

export function hasReferences(value: Json | undefined): boolean {
  if (typeof value === "string") return value.includes("[[secret:");
  return typeof value === "object" && value !== null && Object.values(value).some(hasReferences);
}

/** Swaps secrets for stable references on the way into the journal, and back at the tool boundary. */
export class Vault {
  readonly #store: Store;
  readonly #masterKey: () => string;
  readonly #fields: Set<string>;
  readonly #env = new Map<string, string | undefined>();
  /** Recent secrets and their ids, so that one repeated in an error message is caught too. */
  readonly #recent = new Map<string, string>();
  readonly #withheld = new Set<string>();
  readonly #unsaved = new Map<string, string>();
  #keys: { naming: Buffer; sealing: Buffer } | undefined;

  constructor(store: Store, masterKey: () => string, options: SecretOptions = {}) {
    this.#store = store;
    this.#masterKey = masterKey;
    this.#fields = new Set([...SECRET_FIELDS, ...(options.fields ?? [])].map(fieldKey));
    for (const name of options.except ?? []) this.#fields.delete(fieldKey(name));
    for (const name of options.env ?? []) this.#env.set(name, process.env[name]);
  }

  /** A value as the journal would hold it: plain data, with references in place of secrets. */
  encode(value: unknown, what: string): Json | undefined {
    const masked = this.mask(value, what);
    return masked === undefined ? undefined : this.scrub(masked);
  }

  /** The first half of `encode`. It goes by field names alone, so it gives the same in every process. */
  mask(value: unknown, what: string): Json | undefined {
    const data = plain(value, what);
    if (data === undefined) return undefined;
    return mapStrings(data, (text, field) =>
      field !== undefined && text !== "" && this.#fields.has(fieldKey(field)) ? this.#reference(text) : text,
    );
  }

  /** Like `encode`, for what leaves the store: a secret that is met here is blanked, and is neither named nor kept. */
  blank<T extends Json>(value: T): T {
    return mapStrings(this.scrub(value), (text, field = "") =>
      text !== "" && this.#fields.has(fieldKey(field)) && !text.includes("[[secret") ? "[[secret]]" : text,
    ) as T;
  }

  /** Has a value blanked from now on. It is never stored, so no tool can get it back. */
  withhold(secret: string): void {
    if (secret.length >= MIN_SEARCHED) this.#withheld.add(secret);
  }

  /** Replaces every known secret inside the value's text. */
  scrub<T extends Json>(value: T): T {
    if (this.#env.size + this.#recent.size + this.#withheld.size === 0) return value;
    return mapStrings(value, (original) => {
      let text = original;
      for (const [name, secret] of this.#env) {
        const found = secret && (secret.length >= MIN_SEARCHED ? text.includes(secret) : text === secret);
        if (found) text = text.replaceAll(secret, `[[secret:${this.#envId(name)}]]`);
      }
      for (const secret of this.#withheld) text = text.replaceAll(secret, "[[secret]]");
      for (const [secret, id] of this.#recent) text = text.replaceAll(secret, `[[secret:${id}]]`);
      return text;
    }) as T;
  }

  /** Scrubs text that comes in pieces. Whatever could be the start of a secret is held back until the rest is seen. */
  stream(emit: (text: string) => void): { write(piece: string): void; end(): void } {
    let held = "";
    const release = (length: number): void => {
      if (length > 0) emit(held.slice(0, length));
      held = held.slice(length);
    };
    const write = (piece: string): void => {
      held = this.scrub(held + piece);
      const secrets = [...this.#env.values(), ...this.#recent.keys(), ...this.#withheld].filter(
        (secret) => secret !== undefined,
      );
      let safe = Math.max(0, held.length - Math.max(0, ...secrets.map(({ length }) => length)));
      while (safe < held.length && !secrets.some((secret) => secret.startsWith(held.slice(safe)))) safe++;
      release(safe);
    };
    return { write, end: () => release(held.length) };
  }

  /** Stores the secrets behind new references. Await it before committing anything that was encoded. */
  async save(): Promise<void> {
    if (this.#unsaved.size === 0) return;
    const saving = [...this.#unsaved].map(async ([key, secret]) => {
      await this.#store.setCells("secrets", [{ key, version: 0, value: this.#seal(secret) }]);
      this.#unsaved.delete(key);
    });
    await Promise.all(saving);
  }

  /** A copy of the value with its secrets back in place. */
  async reveal(value: Json | undefined): Promise<Json | undefined> {
    if (value === undefined) return undefined;
    const secrets = new Map<string, string>();
    if (hasReferences(value)) {
      for (const [, id = ""] of JSON.stringify(value).matchAll(REFERENCE)) {
        const secret = secrets.get(id) ?? (await this.#lookUp(id));
        if (secret !== undefined) secrets.set(id, secret);
      }
    }
    return mapStrings(value, (text) =>
      secrets.size === 0 ? text : text.replace(REFERENCE, (whole, id: string) => secrets.get(id) ?? whole),
    );
  }

  /** Text that merely looks like a reference stays text. */
  async #lookUp(id: string): Promise<string | undefined> {
    const [kind, name = ""] = id.split(":");
    if (kind === "env") {
      if (!this.#env.has(name) || id !== this.#envId(name)) return undefined;
      if (this.#env.get(name)) return this.#env.get(name);
      throw new LoopwrightError("SECRET_UNAVAILABLE", `The variable ${name} is not set. Set it and retry the run.`);
    }
    if (this.#unsaved.has(id)) return this.#unsaved.get(id);
    const { value } = await this.#store.cell("secrets", id);
    if (typeof value !== "string") return undefined;
    const secret = this.#unseal(value);
    this.#remember(secret, id);
    return secret;
  }

  /** The tag cannot be guessed, so that text from a customer or a model cannot summon a variable by its name. */
  #envId(name: string): string {
    return `env:${name}:${createHmac("sha256", this.#key().naming).update(`env ${name}`).digest("hex").slice(0, 16)}`;
  }

  #reference(secret: string): string {
    if (secret.includes("[[secret:") && secret.search(REFERENCE) >= 0) return secret;
    for (const [name, value] of this.#env) if (value === secret) return `[[secret:${this.#envId(name)}]]`;
    let id = this.#recent.get(secret);
    if (id === undefined) {
      id = createHmac("sha256", this.#key().naming).update(secret).digest("hex").slice(0, 32);
      this.#unsaved.set(id, secret);
      this.#remember(secret, id);
    }
    return `[[secret:${id}]]`;
  }

  #remember(secret: string, id: string): void {
    if (secret.length < MIN_SEARCHED) return;
    this.#recent.set(secret, id);
    if (this.#recent.size > MAX_REMEMBERED) this.#recent.delete(this.#recent.keys().next().value as string);
  }

  #key(): { naming: Buffer; sealing: Buffer } {
    const derive = (use: string): Buffer => Buffer.from(hkdfSync("sha256", this.#masterKey(), "loopwright", use, 32));
    this.#keys ??= { naming: derive("naming"), sealing: derive("sealing") };
    return this.#keys;
  }

  #seal(secret: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", this.#key().sealing, nonce);
    const body = Buffer.concat([cipher.update(JSON.stringify(secret)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
  }

  #unseal(sealed: string): string {
    const bytes = Buffer.from(sealed, "base64");
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.#key().sealing, bytes.subarray(0, 12));
      decipher.setAuthTag(bytes.subarray(12, 28));
      return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString()) as string;
    } catch {
      throw new LoopwrightError(
        "SECRET_UNAVAILABLE",
        "A stored secret was sealed with another key. Restore secret.key or LOOPWRIGHT_SECRET_KEY, and retry the run.",
      );
    }
  }
}

/** Several sets of options as one. */
export function allSecrets(all: readonly (SecretOptions | undefined)[]): SecretOptions {
  const joined = (list: keyof SecretOptions): string[] => all.flatMap((each) => each?.[list] ?? []);
  return { ...all[0], env: joined("env"), fields: joined("fields"), except: joined("except") };
}
