export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Calls back after a delay, and gives the function that calls it off. */
  timer(delayMs: number, callback: () => void): () => void;
  /** A simulated clock jumps here when the runtime has nothing to do but wait. */
  skipTo?(time: number): void;
}

/** `setTimeout` fires at once when given more than this. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  timer(delayMs, callback) {
    let handle: NodeJS.Timeout;
    const arm = (left: number): void => {
      handle =
        left > LONGEST_TIMEOUT ? setTimeout(arm, LONGEST_TIMEOUT, left - LONGEST_TIMEOUT) : setTimeout(callback, left);
    };
    arm(delayMs);
    return () => clearTimeout(handle);
  },
};
