import type { Asked, NewEvent } from "../journal/events.js";
import { type Json, sha256 } from "../journal/json.js";
import { isWithin } from "../journal/paths.js";
import type { RequestState, RunState } from "../journal/state.js";

type Emit = (event: NewEvent) => void;

/** A run's requests to people, as one slice sees them. Ids follow from the place, so a resumed run finds its own. */
export class Inbox {
  readonly #seed: string;
  readonly #state: RunState;
  readonly #emit: Emit;
  readonly #now: () => number;
  readonly #open = new Set<string>();
  /** Requests that some step of this slice waits on. */
  readonly #wanted = new Set<string>();

  constructor(seed: string, state: RunState, emit: Emit, now: () => number) {
    this.#seed = seed;
    this.#state = state;
    this.#emit = emit;
    this.#now = now;
    for (const [id, request] of state.requests) if (!request.answer && !request.withdrawn) this.#open.add(id);
  }

  /** The request under this key. One that was withdrawn gives way to a new id. */
  find(path: string, key: string): { id: string; request: RequestState | undefined } {
    for (let take = 0; ; take++) {
      const id = `r${sha256(`${this.#seed}\n${path}\n${key}\n${take}`).slice(0, 15)}`;
      const request = this.#state.requests.get(id);
      if (!request?.withdrawn) return { id, request };
    }
  }

  /** For something that may be asked again and again: the key of the request that is next, open or rejected. */
  nextKey(path: string, series: string): string {
    for (let index = 0; ; index++) {
      const answer = this.find(path, `${series} ${index}`).request?.answer;
      if (!answer || answer.decision === "reject") return `${series} ${index}`;
    }
  }

  /** Opens the request unless it is open already. */
  want(path: string, key: string, asked: Asked, data: Json | undefined): string {
    const { id, request } = this.find(path, key);
    this.#wanted.add(id);
    if (request) return id;
    this.#open.add(id);
    this.#emit({ type: "request.opened", request: id, ...asked, path, at: this.#now(), payload: data });
    return id;
  }

  withdrawWithin(path: string, why: string): void {
    this.#withdraw((_, at) => isWithin(at, path), why);
  }

  withdrawUnwanted(): void {
    this.#withdraw((id) => !this.#wanted.has(id), "the run no longer needs it");
  }

  #withdraw(matches: (id: string, path: string) => boolean, why: string): void {
    for (const id of this.#open) {
      const { opened, answer, withdrawn } = this.#state.requests.get(id) as RequestState;
      if (!answer && !withdrawn) {
        if (!matches(id, opened.path)) continue;
        this.#emit({ type: "request.withdrawn", request: id, why, path: opened.path, at: this.#now() });
      }
      this.#open.delete(id);
    }
  }
}
