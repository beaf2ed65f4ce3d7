import { MailCheck } from "lucide-react";
import { useState } from "react";
import { ApiError, path, post, send } from "../api/client.js";
import { useAction, usePages, useRead } from "../api/queries.js";
import { useMay } from "../api/session.js";
import type { DeadLetter, DeadLetters, Taken } from "../api/shapes.js";
import { Confirm } from "../parts/confirm.js";
import { Fold } from "../parts/data.js";
import { Ago } from "../parts/labels.js";
import { Empty, Loaded, More, Notice, Problem } from "../parts/states.js";
import { useWords } from "../words/language.js";

const COUNTED = 20;

/** As text, since only the first few are counted. Undefined if there are none. */
export function useDeadLetterCount(): string | undefined {
  const { data } = useRead<DeadLetters>(path(["dead-letters"], { limit: COUNTED }), 15_000);
  return data?.deadLetters.length ? `${data.deadLetters.length}${data.next ? "+" : ""}` : undefined;
}

function Letter({ letter, onRetried }: { letter: DeadLetter; onRetried(title: string): void }) {
  const [words, mayRetry, mayDiscard] = [useWords(), useMay("approver"), useMay("admin")];
  const { id, task, source, at, what, message, excerpt, retriable } = letter;
  const [discarding, setDiscarding] = useState(false);
  const [, name = what, row] = /^(.*), row (\d+)$/s.exec(what) ?? [];
  const title = row ? `${name} · ${words.runs.row(Number(row))}` : what;
  const retry = useAction(async () => {
    const { problems } = await post<Taken>(path(["dead-letters", id, "retry"]));
    // The whole file or message is read again, so the problems may be those of its other items.
    const isLeft = problems.some((problem) => row === undefined || (problem.row ?? Number(row)) === Number(row));
    if (isLeft) throw new ApiError("INVALID_INPUT");
    onRetried(title);
  });
  const discard = () => send(path(["dead-letters", id]), { method: "DELETE" });
  return (
    <li className="letter">
      <div className="stack">
        <h2>{title}</h2>
        <p className="lines">{message}</p>
        <p className="meta">
          <span>{task}</span>
          <span>{source}</span>
          <Ago at={at} />
        </p>
        {!retriable && <p className="hint">{words.letters.notRetriable}</p>}
        {excerpt && (
          <Fold title={words.letters.excerpt} className="aside">
            <pre className="json">{excerpt}</pre>
          </Fold>
        )}
        <Problem error={retry.error} />
      </div>
      <div className="row">
        {mayRetry && retriable && (
          <button type="button" aria-disabled={retry.isPending} onClick={({ detail }) => detail > 1 || retry.start()}>
            {words.letters.retry}
          </button>
        )}
        {mayDiscard && (
          <button type="button" onClick={() => setDiscarding(true)}>
            {words.letters.discard}
          </button>
        )}
      </div>
      {discarding && (
        <Confirm verb={words.letters.discard} subject={title} grave act={discard} onClose={() => setDiscarding(false)}>
          <p>{words.letters.discarding}</p>
        </Confirm>
      )}
    </li>
  );
}

export function DeadLettersPage() {
  const [words, mayRetry, mayDiscard] = [useWords(), useMay("approver"), useMay("admin")];
  const query = usePages<DeadLetters>(["dead-letters"]);
  const [retried, setRetried] = useState<string>();
  return (
    <div className="page slim stack">
      <header>
        <h1>{words.pages["dead-letters"]}</h1>
        <p className="muted">
          {words.letters.lead} {!mayDiscard && (mayRetry ? words.letters.adminsOnly : words.letters.viewOnly)}
        </p>
      </header>
      <div role="status" className="told">
        {retried && <Notice tone="good">{words.letters.retried(retried)}</Notice>}
      </div>
      <div className="card">
        <Loaded query={query}>
          {({ pages }) => {
            const letters = pages.flatMap((page) => page.deadLetters);
            if (letters.length === 0) return <Empty title={words.letters.none} icon={MailCheck} />;
            return (
              <ul>
                {letters.map((letter) => (
                  <Letter key={letter.id} letter={letter} onRetried={setRetried} />
                ))}
              </ul>
            );
          }}
        </Loaded>
      </div>
      <More query={query} />
    </div>
  );
}
