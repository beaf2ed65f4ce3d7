import type { Blobs } from "./blobs.js";
import type { Database } from "./database.js";
import type { Jobs } from "./jobs.js";
import type { Notices } from "./notices.js";

/** What a PostgreSQL store is made of. */
export interface Parts {
  db: Database;
  blobs: Blobs;
  jobs: Jobs;
  notices: Notices;
}
