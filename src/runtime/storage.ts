import type { Json } from "../journal/json.js";
import type { Files, Versioned } from "./context.js";
import { checkName } from "./definition.js";
import type { Environment } from "./environment.js";

export interface SharedValues {
  get<Value = Json>(key: string): Promise<Versioned<Value>>;
  /** The values whose key has this prefix, in the order of their keys. Default: all of them. */
  list<Value = Json>(
    prefix: string,
    page?: { after?: string; limit?: number },
  ): Promise<{ key: string; value: Value; version: number }[]>;
  /** Makes all of the changes if every version still holds, or else none. `undefined` empties a key. */
  commit(changes: readonly { key: string; value: unknown; version: number }[]): Promise<boolean>;
}

/** Under this, a runtime has the values of the space `doors`. It is not part of the public API. */
export const DOOR_VALUES: unique symbol = Symbol.for("loopwright.doorValues");

export function sharedValuesOf(env: () => Environment, space: "shared" | "doors"): SharedValues {
  return {
    async get<Value>(key: string) {
      const { value, version } = await env().store.cell(space, key);
      return { value: value as Value | undefined, version };
    },
    async list<Value>(prefix: string, page: { after?: string; limit?: number } = {}) {
      const cells = await env().store.cells(space, prefix, {
        ...page,
        limit: page.limit ?? Number.MAX_SAFE_INTEGER,
      });
      return cells as { key: string; value: Value; version: number }[];
    },
    async commit(changes) {
      const { store, vault } = env();
      const encoded = changes.map(({ key, value, version }) => {
        checkName(key, "A shared key");
        return { key, version, value: vault.encode(value, `The shared value "${key}"`) };
      });
      await vault.save();
      return store.setCells(space, encoded);
    },
  };
}

export interface DoorValues extends SharedValues {
  /** Text without the secrets that are known. */
  scrubbed(text: string): string;
  /** A value as the journal would hold it, with references in place of secrets. */
  masked(value: unknown, what: string): Promise<Json | undefined>;
}

export function doorValuesOf(env: () => Environment): DoorValues {
  return {
    ...sharedValuesOf(env, "doors"),
    scrubbed: (text) => env().vault.scrub(text),
    async masked(value, what) {
      const encoded = env().vault.encode(value, what);
      await env().vault.save();
      return encoded;
    },
  };
}

export function filesOf(env: () => Environment): Files {
  return { put: async (bytes) => env().store.putBlob(bytes), get: async (hash) => env().store.blob(hash) };
}
