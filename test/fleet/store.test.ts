import { openPostgresStore } from "../../src/journal/postgres/store.js";
import { storeSuite } from "../journal/store-suite.js";
import { testPostgres } from "../support/postgres.js";

const postgres = testPostgres();

// In a language whose order is not that of bytes.
storeSuite("PostgreSQL", async () => {
  const url = await postgres.database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
  return () => openPostgresStore(url);
});
