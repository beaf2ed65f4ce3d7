/** Under this, a runtime has what its engine hears. It is not part of the public API. */
export const HEARSAY: unique symbol = Symbol.for("loopwright.hearsay");

/** A run that has new events, whichever process stored them. */
export interface Move {
  run: string;
  task: string;
}

/** What an engine learns beyond the events of this process. The embedded one tells of no moves. */
export class Hearsay {
  /** With no move, any run may have moved. */
  readonly moves = new Set<(move: Move | undefined) => void>();
  /** With no error, the store can be reached again. */
  readonly faults = new Set<(error: unknown, run?: string) => void>();
}
