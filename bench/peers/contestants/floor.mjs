// No runtime at all: a bare loop that waits for three synced 1 KB appends a step. Runs that go at once share commits.
import { join } from "node:path";
import Database from "better-sqlite3";

const READER = { resultIn: (message) => message.result, goalIn: (message) => message.goal };

export async function setUp({ folder, script }) {
  const db = new Database(join(folder, "floor.db"));
  db.pragma("journal_mode = WAL");
  db.pragma("synchronous = FULL");
  db.exec("CREATE TABLE log (id INTEGER PRIMARY KEY, run TEXT, body TEXT)");
  const insert = db.prepare("INSERT INTO log (run, body) VALUES (?, ?)");
  const commit = db.transaction((rows) => {
    for (const row of rows) insert.run(row);
  });
  const rows = [];
  let committed;
  function append(...row) {
    if (rows.push(row) === 1) committed = Promise.resolve().then(() => commit(rows.splice(0)));
    return committed;
  }
  return {
    async run({ id, goal }) {
      const messages = [{ goal }];
      for (;;) {
        const { call, text } = script.reply(messages, READER);
        if (!call) return { answer: text };
        const result = await script.execute(call.input);
        for (let count = 0; count < 3; count++) await append(id, result);
        messages.push({ call }, { result });
      }
    },
    close: () => db.close(),
  };
}
