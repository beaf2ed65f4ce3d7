import { randomBytes } from "node:crypto";
import { LoopwrightError } from "../journal/errors.js";
import { sha256 } from "../journal/json.js";
import { checkKeys, checkName, checkOneOf, misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import { isLoopback } from "./origins.js";
import { ROLES, type Role } from "./roles.js";

export interface Token {
  /** Recorded with each decision. */
  name: string;
  role: Role;
  token: string;
}

export type Holder = Omit<Token, "token">;

export type StoredHolder = Holder & { createdAt: number };

// Only hashes are kept and compared, so neither the store nor the time of a comparison tells a token.
const BY_HASH = "token/";
const BY_NAME = "holder/";
/** The holder of `LOOPWRIGHT_TOKEN`, or of the token that is made in its place. */
export const OWNER: Holder = { name: "admin", role: "admin" };

const STRONG_TOKEN = 16;

export function ownerTokens(): Token[] {
  const token = process.env.LOOPWRIGHT_TOKEN?.trim();
  return token ? [{ ...OWNER, token }] : [];
}

export function checkStrength(tokens: readonly Token[], host: string): void {
  const weak = isLoopback(host) ? undefined : tokens.find(({ token }) => token.length < STRONG_TOKEN);
  if (weak)
    throw misuse(
      `The token of ${weak.name} could be guessed. Beyond loopback it needs ${STRONG_TOKEN} characters or more.`,
    );
}

export const newToken = (): string => `lw_${randomBytes(24).toString("base64url")}`;

/** Makes a token and keeps its hash in the store. It cannot be shown again. */
export async function addToken(runtime: Runtime, { name, role }: Holder): Promise<string> {
  checkName(name, "A token's name");
  checkOneOf(role, ROLES, "role");
  if (name.trim() !== name || name.length > 80 || name === OWNER.name)
    throw misuse(`A token's name has at most 80 characters, no space at either end, and is not "${OWNER.name}".`);
  const [values, token] = [runtime[DOOR_VALUES], newToken()];
  const { value: taken, version } = await values.get(BY_NAME + name);
  const changes = [
    { key: BY_NAME + name, version, value: sha256(token) },
    { key: BY_HASH + sha256(token), version: 0, value: { name, role, createdAt: Date.now() } },
  ];
  if (!taken && (await values.commit(changes))) return token;
  throw new LoopwrightError("INVALID_OPTION", `${name} already has a token. Remove it first.`);
}

export async function removeToken(runtime: Runtime, name: string): Promise<void> {
  const values = runtime[DOOR_VALUES];
  const { value: hash, version } = await values.get<string>(BY_NAME + name);
  const changes = [
    { key: BY_NAME + name, version, value: undefined },
    { key: BY_HASH + hash, version: 1, value: undefined },
  ];
  if (!hash || !(await values.commit(changes))) throw misuse(`There is no token named "${name}" in this store.`);
}

export async function storedHolders(runtime: Runtime): Promise<StoredHolder[]> {
  const holders = (await runtime[DOOR_VALUES].list<StoredHolder>(BY_HASH)).map(({ value }) => value);
  return holders.sort((a, b) => a.createdAt - b.createdAt);
}

/** The tokens that were given to the service, by their hashes. */
export function givenHolders(tokens: readonly Token[]): Map<string, Holder> {
  const holders = new Map<string, Holder>();
  for (const given of tokens) {
    checkKeys(given, ["name", "role", "token"], "A token");
    const { name, role, token } = given;
    checkName(name, "A token's name");
    checkOneOf(role, ROLES, `The role of ${name}`);
    if (typeof token !== "string" || !/^[!-~]+$/.test(token))
      throw misuse(`The token of ${name} is missing, or has characters that cannot go in a header.`);
    const other = holders.get(sha256(token));
    if (other)
      throw misuse(`${other.name} and ${name} have the same token, so their decisions could not be told apart.`);
    holders.set(sha256(token), { name, role });
  }
  return holders;
}

/** Whose an `authorization` header is. The store is asked each time, so a token that is removed stops at once. */
export async function holderOf(
  runtime: Runtime,
  given: ReadonlyMap<string, Holder>,
  header: string | undefined,
): Promise<Holder | undefined> {
  const token = /^Bearer +(\S+)$/i.exec(header ?? "")?.[1];
  if (token === undefined) return undefined;
  const hash = sha256(token);
  return given.get(hash) ?? (await runtime[DOOR_VALUES].get<StoredHolder>(BY_HASH + hash)).value;
}
