import { useQuery } from "@tanstack/react-query";
import { get, path } from "../api/client.js";
import { type Event, type Events, own } from "../api/shapes.js";
import { Fold, Json, LongText } from "../parts/data.js";
import { Fields } from "../parts/panels.js";
import { Loaded } from "../parts/states.js";
import { useLanguage, useWords } from "../words/language.js";
import { describe } from "./describe.js";
import type { Entry } from "./entries.js";

function Value({ value }: { value: unknown }) {
  if (typeof value !== "string") return <Json value={value} />;
  return (
    <pre className="json">
      <LongText text={value} />
    </pre>
  );
}

function Whole({ run, seq }: { run: string; seq: number }) {
  const url = path(["runs", run, "events"], { after: seq - 1, limit: 1 });
  const query = useQuery({ queryKey: [url], queryFn: () => get<Events>(url), staleTime: Number.POSITIVE_INFINITY });
  return <Loaded query={query}>{({ events }) => <Value value={events[0]?.payload} />}</Loaded>;
}

function Payload({ run, title, event }: { run: string; title: string; event: Event | undefined }) {
  if (event?.payload === undefined) return null;
  return (
    <div>
      <h3>{title}</h3>
      {event.clipped ? <Whole run={run} seq={event.seq} /> : <Value value={event.payload} />}
    </div>
  );
}

export function Inspector({ run, entry }: { run: string; entry: Entry }) {
  const words = useWords();
  const { first, kind, source, started, ended, tokens, microUsd, events } = entry;
  const { title, text, badge } = describe(entry, words, useLanguage());
  const facts = [
    [
      own(words.timeline.kind, kind ?? "") ?? words.timeline.kind.step,
      [first.path, source].filter(Boolean).join(" · "),
    ],
    [words.runs.status, badge],
    [words.runs.started, words.show.exact(first.at)],
    [words.timeline.took, ended?.ms !== undefined && words.show.span(ended.ms)],
    [words.run.tokens, tokens > 0 && words.show.number(tokens)],
    [words.runs.cost, microUsd > 0 && words.show.usd(microUsd / 1e6)],
  ];
  const remark = kind
    ? (ended?.error?.message ?? ended?.detail)
    : (first.payload === undefined || first.type === "request.opened") && text;
  return (
    <>
      <h2>{title}</h2>
      <div className="body stack">
        <Fields fields={facts.flatMap(([label, value]) => (label && value ? [{ label, value }] : []))} />
        {remark && <p className="lines">{remark}</p>}
        <Payload run={run} title={words.timeline.input} event={started} />
        <Payload run={run} title={kind ? words.timeline.output : words.inbox.data} event={kind ? ended : first} />
        <Fold title={words.timeline.events} className="aside">
          <Json value={events.map(({ payload: _, clipped: __, ...rest }) => rest)} />
        </Fold>
      </div>
    </>
  );
}
