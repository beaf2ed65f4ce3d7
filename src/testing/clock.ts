import type { Clock } from "../runtime/clock.js";
import { type Duration, misuse, toMs } from "../runtime/definition.js";

export interface TestClock extends Clock {
  /** Moves time on and fires the timeouts that fall due. Follow it with `runtime.result(id)` or `runtime.drain()`. */
  advance(duration: Duration): void;
}

/** A clock that moves only when told, or when the runtime sits out a short timer, which then takes no real time. */
export function testClock(start: Date | string | number = "2026-01-01T00:00:00Z"): TestClock {
  let time = new Date(start).getTime();
  if (Number.isNaN(time)) throw misuse(`testClock cannot read ${String(start)} as a time.`);
  const timers = new Set<{ at: number; callback: () => void }>();

  function skipTo(target: number): void {
    for (;;) {
      const [next] = [...timers].filter(({ at }) => at <= target).sort((a, b) => a.at - b.at);
      if (!next) break;
      timers.delete(next);
      time = Math.max(time, next.at);
      next.callback();
    }
    time = Math.max(time, target);
  }

  return {
    now: () => time,
    timer(delayMs, callback) {
      const timer = { at: time + delayMs, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    skipTo,
    advance: (duration) => skipTo(time + toMs(duration, "advance")),
  };
}
