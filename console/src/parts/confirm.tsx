import { type ReactNode, useEffect, useId, useRef } from "react";
import { useAction } from "../api/queries.js";
import { useWords } from "../words/language.js";
import { Problem } from "./states.js";

interface Props {
  /** Its heading, and its button. */
  verb: string;
  subject: string;
  grave?: boolean;
  /** Gives false to stay open. */
  act(): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** A modal question. The browser keeps the focus inside it, closes it on Escape, and gives the focus back. */
export function Confirm({ verb, subject, grave, act, onClose, children }: Props) {
  const [words, heading] = [useWords(), useId()];
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction(async () => (await act()) !== false && dialog.current?.close());
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          action.start();
        }}
      >
        <header>
          <h2 id={heading}>{verb}</h2>
          <p className="muted">{subject}</p>
        </header>
        {children}
        <Problem error={action.error} />
        <footer className="row">
          <button type="button" onClick={() => dialog.current?.close()}>
            {words.common.back}
          </button>
          <button type="submit" className={grave ? "danger" : "primary"} aria-disabled={action.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
