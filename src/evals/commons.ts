import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Vault } from "../journal/secrets.js";
import { openSqliteStore } from "../journal/sqlite/store.js";
import { type Caps, CapsInForce } from "../runtime/caps.js";
import { systemClock } from "../runtime/clock.js";
import type { Environment, Rehearsal } from "../runtime/environment.js";
import { releaseHeld } from "../runtime/held.js";
import { Switchboard } from "../runtime/switchboard.js";

/** All that an eval's trials share: a temporary folder, the providers' rates and the spending limit. */
export interface Commons extends Omit<Rehearsal, "standIn"> {
  folder: string;
}

export async function withCommons<T>(
  { caps, usd }: { caps?: Caps; usd?: number },
  use: (commons: Commons) => Promise<T>,
): Promise<T> {
  const inForce = new CapsInForce({ providers: caps?.providers, loops: { eval: { usdPerDay: usd } } });
  const folder = mkdtempSync(join(tmpdir(), "loopwright-eval-"));
  try {
    const store = await openSqliteStore(join(folder, "commons"));
    const vault = new Vault(store, () => "");
    const commons: Environment = {
      store,
      vault,
      clock: systemClock,
      random: Math.random,
      dryRun: true,
      caps: inForce,
      switches: new Switchboard({ store, vault, clock: systemClock, dryRun: true }),
      notify() {},
      async startRun() {},
    };
    // Its clock stands still, so that midnight does not renew the limit, and on a day that no trial will see the end of.
    const clock = { ...systemClock, now: () => Date.UTC(9999, 0) };
    const payer = usd === undefined ? undefined : { env: { ...commons, clock }, loop: "eval" };
    return await use({ folder, commons, payer }).finally(async () => {
      await Promise.all([releaseHeld(commons), payer && releaseHeld(payer.env)]);
      await store.close();
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
