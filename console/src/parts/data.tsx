import { type ReactNode, useState } from "react";
import { isRecord } from "../api/shapes.js";
import { useWords } from "../words/language.js";

const [ENTRIES, DEPTH, CHARACTERS] = [40, 3, 20_000];

/** Its content is made only once it is opened. */
export function Fold({ title, className = "", children }: { title: string; className?: string; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className={className} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && children}
    </details>
  );
}

/** The first of many things, and a button for more. */
export function Some<T>(props: { of: readonly T[]; first: number; children: (shown: T[]) => ReactNode }) {
  const words = useWords();
  const [count, setCount] = useState(props.first);
  return (
    <>
      {props.children(props.of.slice(0, count))}
      {props.of.length > count && (
        <button type="button" className="link" onClick={() => setCount(count * 4)}>
          {words.common.more} ({words.show.number(props.of.length - count)})
        </button>
      )}
    </>
  );
}

export function LongText({ text, first = CHARACTERS }: { text: string; first?: number }) {
  const words = useWords();
  const [count, setCount] = useState(first);
  if (text.length <= count) return text;
  return (
    <>
      {text.slice(0, count).toWellFormed()}…{" "}
      <button type="button" className="link" onClick={() => setCount(Math.max(count * 4, CHARACTERS))}>
        {words.common.more}
      </button>
    </>
  );
}

export function Json({ value }: { value: unknown }) {
  return (
    <pre className="json">
      <LongText text={JSON.stringify(value ?? null, null, 2)} />
    </pre>
  );
}

/** Any value, as names and values that need no knowledge of JSON. */
function Data({ value, depth = 0 }: { value: unknown; depth?: number }) {
  const words = useWords();
  const entries = Array.isArray(value)
    ? value.map((item, index) => [String(index + 1), item] as const)
    : isRecord(value) && Object.entries(value);
  if (typeof value === "boolean") return value ? words.common.yes : words.common.no;
  if (value === null || value === undefined || value === "" || (entries && entries.length === 0))
    return <span className="muted">—</span>;
  if (!entries)
    return (
      <span className="lines">
        <LongText text={String(value)} first={1200} />
      </span>
    );
  const list = (
    <Some of={entries} first={ENTRIES}>
      {(shown) => (
        <dl className="data">
          {shown.map(([name, item]) => (
            <div
              key={name}
              className={typeof item === "object" && Object.keys(item ?? {}).length ? "nested" : undefined}
            >
              <dt>{name}</dt>
              <dd>
                <Data value={item} depth={(depth % DEPTH) + 1} />
              </dd>
            </div>
          ))}
        </dl>
      )}
    </Some>
  );
  return depth < DEPTH ? list : <Fold title={words.timeline.count(entries.length)}>{list}</Fold>;
}

export function DataCard({ title, value, folded }: { title: string; value: unknown; folded: boolean }) {
  const words = useWords();
  const content = (
    <div className="body">
      <Data value={value} />
      <Fold title={words.common.asJson} className="aside">
        <Json value={value} />
      </Fold>
    </div>
  );
  if (folded)
    return (
      <Fold title={title} className="card">
        {content}
      </Fold>
    );
  return (
    <section className="card">
      <h2>{title}</h2>
      {content}
    </section>
  );
}
