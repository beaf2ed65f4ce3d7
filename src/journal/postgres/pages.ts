import type { Queries } from "./database.js";

const PAGE = 200;

/** A whole table, a page at a time. Each row has the columns of `key`, which is unique and indexed, and then the others. */
export async function* pages(
  db: Queries,
  table: string,
  key: readonly string[],
  columns: readonly string[],
): AsyncGenerator<unknown[][]> {
  const select = `SELECT ${[...key, ...columns].join()} FROM ${table}`;
  const order = `ORDER BY ${key.join()} LIMIT ${PAGE}`;
  const next = `${select} WHERE (${key.join()}) > (${key.map((_, index) => `$${index + 1}`).join()}) ${order}`;
  for (let page = await db.lists(`${select} ${order}`); page.length > 0; ) {
    yield page;
    page = await db.lists(next, page.at(-1)?.slice(0, key.length));
  }
}
