import { ArrowLeft } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { linkTo, useAddress } from "../address.js";
import { path } from "../api/client.js";
import { useRead } from "../api/queries.js";
import { hasEnded, own, type RunDetail } from "../api/shapes.js";
import { DataCard } from "../parts/data.js";
import { Outputs } from "../parts/downloads.js";
import { partsOf, reasonIn, Status, whyOf } from "../parts/labels.js";
import { Panels } from "../parts/panels.js";
import { Pauses } from "../parts/pauses.js";
import { Loaded, Loading, Notice, Problem } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { Changes } from "./changes.js";
import { Steering } from "./steering.js";
import { Switched } from "./switched.js";
import { Timeline } from "./timeline.js";
import { type Followed, useEntries } from "./use-entries.js";

const GraphView = lazy(() => import("./graph-view.js"));

function Facts({ run }: { run: RunDetail }) {
  const { show, ...words } = useWords();
  const facts = [
    [words.runs.started, show.moment(run.createdAt)],
    [words.run.updated, show.moment(run.updatedAt)],
    [words.run.wakes, run.status === "waiting" && run.wakeAt && show.moment(run.wakeAt)],
    [words.run.rounds, show.number(run.rounds)],
    [words.run.turns, show.number(run.usage.turns)],
    [words.run.tokens, show.number(run.usage.tokens)],
    [words.runs.cost, show.usd(run.usage.usd)],
    [words.run.undone, run.undone?.join(", ")],
  ] as const;
  return (
    <dl className="facts">
      {facts.map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
      <div className="trace">
        <dt>{words.run.trace}</dt>
        <dd>{run.traceId}</dd>
      </div>
    </dl>
  );
}

function Notices({ run }: { run: RunDetail }) {
  const words = useWords();
  const detail = run.error ? `${run.error.code}: ${run.error.message}` : run.requests.length === 0 && run.detail;
  return (
    <>
      {!hasEnded(run.status) && <Pauses loop={run.task} />}
      {run.requests.slice(0, 5).map(({ id, reason, summary }) => (
        <Notice key={id} tone="warn">
          <div className="asked">
            <p>
              <b>{reasonIn(words, reason)}</b> {summary}
            </p>
            <a className="button" href={linkTo("inbox", id)}>
              {words.run.decide}
            </a>
          </div>
        </Notice>
      ))}
      {run.requests.length > 5 && (
        <a href={linkTo("inbox", undefined, { loop: run.task })}>{words.common.leftOut(run.requests.length - 5)}</a>
      )}
      {detail && (
        <Notice tone={run.status === "failed" ? "bad" : "plain"}>
          <p className="lines">{detail}</p>
        </Notice>
      )}
      {run.pruned && <Notice>{words.run.pruned}</Notice>}
    </>
  );
}

function Summary({ run }: { run: RunDetail }) {
  const words = useWords();
  const folded = run.panels.length > 0;
  return (
    <div className="summary-view">
      <div className="panels">
        <Panels panels={run.panels} />
        {run.result !== null && <DataCard title={words.runs.result} value={run.result} folded={folded} />}
        <DataCard title={words.runs.input} value={run.input} folded={folded} />
      </div>
      <Outputs run={run.id} outputs={run.outputs} exportable={!run.pruned} />
    </div>
  );
}

function View({ run, tab, followed: { entries, state } }: { run: RunDetail; tab: string; followed: Followed }) {
  if (tab === "summary") return <Summary run={run} />;
  if (tab === "changes") return <Changes run={run.id} />;
  if (!entries) return state instanceof Error ? <Problem error={state} /> : <Loading />;
  if (tab === "graph") return <GraphView run={run.id} entries={entries} />;
  return <Timeline run={run.id} entries={entries} state={state} />;
}

function Opened({ run }: { run: RunDetail }) {
  const [words, followed] = [useWords(), useEntries(run.id)];
  const asked = useAddress().query.get("tab") ?? "";
  // It is settled once, so that a view does not change under the reader when the run gets its first panel.
  const [usual] = useState(run.panels.length > 0 ? "summary" : "timeline");
  const tab = own(words.run.tabs, asked) ? asked : usual;
  const { item, hash } = partsOf(run.id);
  return (
    <>
      <header>
        <p className="meta">
          <a className="back" href={linkTo("runs")}>
            <ArrowLeft /> {words.pages.runs}
          </a>
          <a href={linkTo("runs", undefined, { loop: run.task })}>{run.task}</a>
        </p>
        <div className="row">
          <h1>
            {item}
            {hash && <small>{hash}</small>}
          </h1>
          <Status status={run.status} />
          <span className="muted">{whyOf(words, run)}</span>
          <Steering run={run} />
        </div>
      </header>
      <Facts run={run} />
      <Notices run={run} />
      <Switched entries={followed.entries ?? []} />
      <nav className="tabs" aria-label={words.run.views}>
        {Object.entries(words.run.tabs).map(([name, word]) => (
          <a key={name} href={linkTo("runs", run.id, { tab: name })} aria-current={name === tab || undefined}>
            {word}
          </a>
        ))}
      </nav>
      <Suspense fallback={<Loading />}>
        <View run={run} tab={tab} followed={followed} />
      </Suspense>
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const query = useRead<RunDetail>(path(["runs", id]));
  return (
    <div className="page stack">
      <Loaded query={query}>{(run) => <Opened run={run} />}</Loaded>
    </div>
  );
}
