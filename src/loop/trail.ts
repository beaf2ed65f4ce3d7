import { clip } from "../harness/conversation.js";
import { canonical, copyOf, fingerprint, type Json } from "../journal/json.js";
import type { Outcome } from "../runtime/outcome.js";

/** One call that an agent asked for, and what came of it. */
export interface Action {
  /** Its turn and place: `3.1`. */
  id: string;
  tool: string;
  input: Json | undefined;
  /** `refused`: code did not run it, as a repeat. `rejected`: a person said no. */
  status: "success" | "failure" | "refused" | "rejected";
  output?: Json;
  code?: string;
  detail?: string;
  /** It succeeded, with a result that this call had not given before. */
  novel: boolean;
}

export interface Disagreement {
  fact: string;
  claims: { tool: string; value: Json }[];
}

const signatureOf = (tool: string, input: Json | undefined): string => canonical([tool, input ?? null]);

function describeAction({ tool, input, status, output, code, detail }: Action): string {
  const result =
    status === "success" ? clip(JSON.stringify(output ?? null), 120) : `${code}: ${clip(detail ?? "", 120)}`;
  return `${tool}(${clip(JSON.stringify(input ?? {}), 120)}) → ${result}`;
}

/** What an agent has done, kept so that each question about it costs the same however long it has run. */
export class Trail {
  readonly actions: Action[] = [];
  /** A score from 0 to 1 for each turn. */
  readonly progress: number[] = [];
  /** What each call has given. Most are made once, so a first result is fingerprinted only when a second comes. */
  readonly #seen = new Map<string, [first: Json | undefined] | Set<string>>();
  /** Calls that have only repeated their result since anything was last learnt. */
  readonly #stale = new Set<string>();
  readonly #facts = new Map<string, { tool: string; value: Json; signature: string }>();
  readonly #malformed = new Map<string, number>();

  isStale(tool: string, input: Json | undefined): boolean {
    return this.#stale.size > 0 && this.#stale.has(signatureOf(tool, input));
  }

  /** Whether this is the first time that something, such as a call, has given this result. */
  isNovel(what: string, result: Json | undefined): boolean {
    const earlier = this.#seen.get(what);
    if (!earlier) {
      this.#seen.set(what, [copyOf(result)]);
      return true;
    }
    const seen = Array.isArray(earlier) ? new Set(earlier.map(fingerprint)) : earlier;
    this.#seen.set(what, seen);
    return seen.size < seen.add(fingerprint(result)).size;
  }

  add(id: string, tool: string, input: Json | undefined, outcome: Outcome<unknown>): Action {
    let action: Action;
    if (outcome.status === "done") {
      const output = outcome.output as Json | undefined;
      const signature = signatureOf(tool, input);
      action = {
        id,
        tool,
        input,
        status: "success",
        output,
        novel: this.isNovel(signature, output),
      };
      if (action.novel) this.#stale.clear();
      else this.#stale.add(signature);
    } else {
      const code = outcome.error?.code ?? outcome.status.toUpperCase();
      const status = code === "REPEATED" ? "refused" : outcome.status === "rejected" ? "rejected" : "failure";
      action = { id, tool, input, status, code, detail: outcome.detail, novel: false };
      if (code === "INVALID_OUTPUT") this.#malformed.set(tool, this.malformed(tool) + 1);
    }
    this.actions.push(action);
    return action;
  }

  malformed(tool: string): number {
    return this.#malformed.get(tool) ?? 0;
  }

  /** Notes what a result claims, and gives the facts that another tool has told otherwise. Asking again is then a repeat. */
  claim({ tool, input }: Action, facts: Readonly<Record<string, Json>>): Disagreement[] {
    const signature = signatureOf(tool, input);
    return Object.entries(facts).flatMap(([fact, value]) => {
      const earlier = this.#facts.get(fact);
      this.#facts.set(fact, { tool, value, signature });
      if (!earlier || earlier.tool === tool || canonical(earlier.value) === canonical(value)) return [];
      this.#stale.add(signature).add(earlier.signature);
      return [
        {
          fact,
          claims: [
            { tool: earlier.tool, value: earlier.value },
            { tool, value },
          ],
        },
      ];
    });
  }

  /** After an effect or a person's help the world may have changed, so what was true or futile may no longer be. */
  forget(): void {
    this.#facts.clear();
    this.#stale.clear();
  }

  tried(most = 20): string[] {
    return this.actions.slice(-most).map(describeAction);
  }
}
