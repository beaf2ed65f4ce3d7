import { releasedSuite } from "../journal/released-suite.js";
import { sql, testPostgres } from "../support/postgres.js";

const postgres = testPostgres();

releasedSuite(async (dump) => {
  const url = await postgres.database();
  await sql(url, dump);
  return url;
});
