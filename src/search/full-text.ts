import Sqlite, { type Statement } from "better-sqlite3";
import { checkKeys, misuse } from "../runtime/definition.js";
import type { Passage } from "./passages.js";
import { termsOf, type Unit, unitsOf } from "./terms.js";

export type Hit<Found extends Passage = Passage> = Found & {
  /** How much of the question it holds, from 0 to 1. Stop words do not count, and rare words count most. */
  coverage: number;
};

export interface SearchOptions {
  /** Default: 8. */
  limit?: number;
  /** Passages that cover less are left out. Default: 0.3. */
  minCoverage?: number;
}

/** A term holds only letters and digits, so in quotes it can be nothing but text to FTS5. */
const quoted = (term: string): string => `"${term}"`;

class FullTextIndex {
  readonly #size: number;
  readonly #holding: Statement<[string], number>;
  readonly #scoring: Statement<[string], [row: number, score: number]>;

  constructor(passages: readonly Passage[]) {
    const db = new Sqlite(":memory:");
    db.exec(`CREATE VIRTUAL TABLE passages USING fts5(
      file, heading, text, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
    )`);
    const insert = db.prepare("INSERT INTO passages (rowid, file, heading, text) VALUES (?, ?, ?, ?)");
    db.transaction(() => {
      for (const [row, { file, heading, text }] of passages.entries())
        insert.run(row, termsOf(file.replace(/\.\w+$/, "")), termsOf(heading), termsOf(text));
    })();
    this.#size = passages.length;
    this.#holding = db.prepare<[string], number>("SELECT rowid FROM passages WHERE passages MATCH ?").pluck();
    this.#scoring = db
      .prepare<[string], [number, number]>(
        "SELECT rowid, -bm25(passages, 0.5, 2, 1) FROM passages WHERE passages MATCH ?",
      )
      .raw();
  }

  /** For each passage, the share of the units that it covers. */
  coverage(units: readonly Unit[]): Float64Array {
    const covered = new Float64Array(this.#size);
    let whole = 0;
    for (const { terms, weight } of units) {
      const rows = this.#holding.all(terms.map(quoted).join(" OR "));
      // From 1 for a word that one passage has, or none, down to 0.3 for one that all have.
      const rarity = 1 - (0.7 * Math.log(Math.max(1, rows.length))) / Math.log(Math.max(10, this.#size));
      whole += weight * rarity;
      for (const row of rows) covered[row] = (covered[row] as number) + weight * rarity;
    }
    return covered.map((share) => Math.round((100 * share) / whole) / 100);
  }

  scores(units: readonly Unit[]): [row: number, score: number][] {
    return this.#scoring.all([...new Set(units.flatMap(({ terms }) => terms))].map(quoted).join(" OR "));
  }
}

const indexes = new WeakMap<readonly Passage[], FullTextIndex>();

/**
 * The passages that best fit a question or some words, best first. All of the question is text: it has no operators.
 * The index is built at the first search of an array, and lives as long as the array, which must not change.
 */
export function search<Found extends Passage>(
  passages: readonly Found[],
  question: string,
  options: SearchOptions = {},
): Hit<Found>[] {
  checkKeys(options, ["limit", "minCoverage"], "A search");
  const { limit = 8, minCoverage = 0.3 } = options;
  if (!Number.isInteger(limit) || limit < 1) throw misuse("A search's limit must be a whole number from 1.");
  if (!(minCoverage >= 0 && minCoverage <= 1)) throw misuse("A search's minCoverage must be from 0 to 1.");
  const units = unitsOf(question);
  if (units.length === 0 || passages.length === 0) return [];
  const index = indexes.get(passages) ?? new FullTextIndex(passages);
  indexes.set(passages, index);
  const covered = index.coverage(units);
  const scores = index.scores(units).filter(([row]) => (covered[row] as number) >= minCoverage);
  const best = scores.reduce((most, [, score]) => Math.max(most, score), Number.MIN_VALUE);
  // BM25 alone would put a passage that repeats one word of the question above one that has them all.
  return scores
    .map(([row, score]) => ({ row, rank: (covered[row] as number) + (0.4 * score) / best }))
    .sort((one, other) => other.rank - one.rank || one.row - other.row)
    .slice(0, limit)
    .map(({ row }) => ({ ...(passages[row] as Found), coverage: covered[row] as number }));
}
