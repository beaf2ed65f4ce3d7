import { LoopwrightError, messageOf } from "../journal/errors.js";
import { copyOf, type Json, plain } from "../journal/json.js";
import { checkFunction, checkKeys, count, misuse } from "./definition.js";
import { checkSchema, type Schema } from "./schema.js";

export interface Versions {
  /** A schema that carried no version had version 1. */
  version: number;
  /** For each version from 2: a pure function from a value of the version before to one of that version. */
  migrate: Readonly<Record<number, (old: never) => unknown>>;
}

/** A schema's version, and the way to it from those before. */
export interface Lineage {
  /** As the journal holds it: absent for 1. */
  readonly version: number | undefined;
  upgrade(value: Json | undefined, from: number | undefined): Json | undefined;
}

const LINEAGE = Symbol.for("loopwright.lineage");

function lineage({ version, migrate }: Versions): Lineage {
  return {
    version: version > 1 ? version : undefined,
    upgrade(value, from = 1) {
      if (from === version) return value;
      if (from > version)
        throw new LoopwrightError("MIGRATION_FAILED", `it has version ${from}, and its schema only version ${version}`);
      let current = copyOf(value);
      for (let next = from + 1; next <= version; next++) {
        try {
          const migrated = plain(migrate[next]?.(current as never), "Its result");
          if (migrated === undefined && current !== undefined) throw new Error("It returned nothing.");
          current = migrated;
        } catch (error) {
          throw new LoopwrightError("MIGRATION_FAILED", `the migration to version ${next} failed: ${messageOf(error)}`);
        }
      }
      return current;
    },
  };
}

const FIRST = lineage({ version: 1, migrate: {} });

export function lineageOf(schema: Schema): Lineage;
export function lineageOf(schema: Schema | undefined): Lineage | undefined;
export function lineageOf(schema: Schema | undefined): Lineage | undefined {
  return schema && ((schema as Schema & { [LINEAGE]?: Lineage })[LINEAGE] ?? FIRST);
}

/** A recorded value in the shape that its schema now has. */
export function upgraded(
  schema: Schema | undefined,
  value: Json | undefined,
  from: number | undefined,
): Json | undefined {
  return schema ? lineageOf(schema).upgrade(value, from) : value;
}

/** The lineage of a value that holds versioned ones, which `change` finds. */
export function lineageAround(
  inner: Lineage | undefined,
  change: (outer: Json | undefined, upgrade: (value: Json | undefined) => Json | undefined) => Json | undefined,
): Lineage | undefined {
  if (!inner) return undefined;
  const { version } = inner;
  return {
    version,
    upgrade: (outer, from) => (from === version ? outer : change(outer, (value) => inner.upgrade(value, from))),
  };
}

/**
 * Gives a schema a version, so that a run which recorded a value under an older one reads it in the new shape. The
 * journal keeps what was recorded. It counts as the whole schema of an input, output, step, signal or answer.
 */
export function versioned<Input, Output>(schema: Schema<Input, Output>, versions: Versions): Schema<Input, Output> {
  checkSchema(schema ?? null, "versioned: the schema");
  checkKeys(versions, ["version", "migrate"], "versioned");
  const version = count(versions.version, "versioned: version");
  for (let next = 2; next <= version; next++) checkFunction(versions.migrate?.[next], `versioned: migrate[${next}]`);
  const stranger = Object.keys(versions.migrate ?? {}).find((key) => !(Number(key) >= 2 && Number(key) <= version));
  if (stranger !== undefined)
    throw misuse(
      `versioned: migrate[${stranger}] would never run. Its key is the version it leads to, from 2 to ${version}.`,
    );
  return Object.assign({ "~standard": schema["~standard"] }, { [LINEAGE]: lineage(versions) });
}
