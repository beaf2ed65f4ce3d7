import type { Call } from "./measures/shapes.js";
import { keyOf, type Streak } from "./shapes.js";

const MOST_RUNS = 1000;

/** A declined card or a prompt that is too long is an answer: the other side is up. A key that is refused is not. */
function isAnswered({ kind, ok, final, error }: Call): boolean {
  if (ok || !final) return ok;
  if (kind === "tool") return !/\b40[13]\b/.test(error?.message ?? "");
  return error?.code === "PROMPT_CUT" || /^HTTP (400|413|422)\b/.test(error?.message ?? "");
}

/** Keeps each tool's and model's streak, from its attempts in order. */
export class Streaks {
  readonly #all = new Map<string, { streak: Streak; runs: Set<string> }>();

  hear(call: Call): void {
    const [{ kind, name, loop, at }, key, ok] = [call, keyOf(call), isAnswered(call)];
    let kept = this.#all.get(key);
    if (kept?.streak.ok !== ok) {
      const empty = { length: 0, lastMs: 0, runs: 0, loops: [], bare: [], backed: false, effect: false };
      kept = { streak: { kind, name, ok, since: at, lastAt: at, ...empty }, runs: new Set() };
      this.#all.set(key, kept);
    }
    const { streak, runs } = kept;
    streak.length++;
    streak.lastAt = Math.max(streak.lastAt, at);
    streak.lastMs = at - call.startedAt;
    if (ok) return;
    if (runs.size < MOST_RUNS) streak.runs = runs.add(call.run).size;
    if (!streak.loops.includes(loop)) streak.loops.push(loop);
    if (kind === "model" && !call.fallback && !streak.bare.includes(loop)) streak.bare.push(loop);
    streak.backed ||= call.fallback === true;
    streak.effect ||= call.effect === true;
  }

  get all(): Streak[] {
    return [...this.#all.values()].map(({ streak }) => streak);
  }
}
