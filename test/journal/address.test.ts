import { open } from "loopwright";
import { expect, test } from "vitest";
import { isAddress, shownStore } from "../../src/journal/address.js";

test.each([
  '"postgres://app:hunter2@db/loops"',
  " postgres://app:hunter2@db/loops",
  "postgres:/app:hunter2@db/loops",
  "jdbc:postgresql://db/loops?password=hunter2",
  "postgresql+psycopg://app:hunter2@db/loops",
  "host=db user=app password=hunter2",
  "Server=db;Password=hunter2",
  "app:hunter2@db:5432/loops",
])("%s is refused, and becomes no folder with a password in its name", async (store) => {
  const error = await open({ store, dryRun: true }).catch((thrown) => thrown);
  expect(error.code).toBe("UNSUPPORTED_STORE");
  expect(`${error.message} ${shownStore(store)}`).not.toContain("hunter2");
});

test("a folder with an odd name is still a folder", () => {
  const folders = ["postgres", "a@b", "backups/09:30@db", "C:\\li@corp\\store", "C://li@corp", "data/host=a", "退款"];
  expect(folders.filter(isAddress)).toEqual([]);
});
