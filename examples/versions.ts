import { versioned } from "loopwright";
import { z } from "zod";

// The first release had z.object({ yuan: z.number() }), with no version.
export const Price = versioned(z.object({ fen: z.number().int(), currency: z.string() }), {
  version: 3,
  migrate: {
    2: (old: { yuan: number }) => ({ fen: Math.round(old.yuan * 100) }),
    3: (old: { fen: number }) => ({ ...old, currency: "CNY" }),
  },
});
