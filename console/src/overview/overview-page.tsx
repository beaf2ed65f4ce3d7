import { ChartColumn } from "lucide-react";
import { linkTo, linkWith, useAddress } from "../address.js";
import { path } from "../api/client.js";
import { useLoops, useRead, useSwitches } from "../api/queries.js";
import { type Overview, own, type Run, type SourceState } from "../api/shapes.js";
import { useDeadLetterCount } from "../dead-letters/dead-letters-page.js";
import { Ago, Badge, TONES } from "../parts/labels.js";
import { Empty, Loaded, Notice } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { Charts, type Task } from "./charts.js";
import { Measures } from "./measures.js";
import { Switches } from "./switches.js";
import { Workers } from "./workers.js";

const PERIODS = {
  hour: { step: "2m", intervals: 30 },
  day: { step: "1h", intervals: 24 },
  week: { step: "6h", intervals: 28 },
  month: { step: "1d", intervals: 30 },
};
const SOURCE_TONES = { ok: "good", paused: "warn", holding_back: "warn", failing: "bad" } as const;

function Source({ name, kind, state, detail, lastAt, nextAt, lag }: SourceState) {
  const { overview, show } = useWords();
  return (
    <li>
      <Badge tone={SOURCE_TONES[state]}>{overview.sourceState[state]}</Badge>
      <b>{name}</b>
      <span className="meta">
        <span>{own(overview.sourceKind, kind) ?? kind}</span>
        {lastAt !== undefined && (
          <span>
            {overview.lastItem} <Ago at={lastAt} />
          </span>
        )}
        {nextAt !== undefined && (
          <span>
            {overview.nextAt} {show.moment(nextAt)}
          </span>
        )}
        {lag ? (
          <span>
            {overview.lag} {show.number(lag)}
          </span>
        ) : null}
      </span>
      {detail && <p className="lines">{detail}</p>}
    </li>
  );
}

function LoopOverview({ task, overview }: { task: Task; overview: Overview }) {
  const words = useWords();
  const { task: loop, statuses, requests, backlog, total } = task;
  const sources = useLoops().data?.loops.find(({ name }) => name === loop)?.sources ?? [];
  const isPaused = useSwitches().data?.switches.some(({ target, to }) => target === loop && to === "paused");
  return (
    <section className="card loop" aria-label={loop}>
      <header className="row">
        <h2>{loop}</h2>
        {(Object.keys(TONES) as Run["status"][]).map((status) =>
          statuses[status] ? (
            <a key={status} className={`badge ${TONES[status]}`} href={linkTo("runs", undefined, { loop, status })}>
              {words.status[status]} {words.show.number(statuses[status])}
            </a>
          ) : null,
        )}
        <span className="meta">
          {isPaused && <Badge tone="warn">{words.switches.positions.paused}</Badge>}
          {!isPaused && backlog.runs > 0 && backlog.since !== null && (
            <span>{words.overview.backlog(backlog.runs, words.show.ago(backlog.since, Date.now()))}</span>
          )}
          {requests > 0 && <a href={linkTo("inbox", undefined, { loop })}>{words.overview.requests(requests)}</a>}
        </span>
      </header>
      {total.started + total.ended > 0 ? (
        <Charts task={task} overview={overview} />
      ) : (
        <p className="body muted">{words.overview.quiet}</p>
      )}
      {sources.length > 0 && (
        <div className="sources">
          <h3>{words.overview.sources}</h3>
          <ul>
            {sources.map((source) => (
              <Source key={source.name} {...source} />
            ))}
          </ul>
        </div>
      )}
    </section>
  );
}

export default function OverviewPage() {
  const [words, letters] = [useWords(), useDeadLetterCount()];
  const period = own(PERIODS, useAddress().query.get("period") ?? "") ?? PERIODS.day;
  const query = useRead<Overview>(
    path(["overview"], { ...period, utcOffset: -new Date().getTimezoneOffset() }),
    10_000,
    true,
  );
  return (
    <div className="page stack">
      <header className="row">
        <h1>{words.pages.overview}</h1>
        <nav className="segments" aria-label={words.overview.period}>
          {Object.entries(words.overview.periods).map(([name, word]) => (
            <a key={name} href={linkWith({ period: name })} aria-current={own(PERIODS, name) === period || undefined}>
              {word}
            </a>
          ))}
        </nav>
      </header>
      {letters && (
        <Notice tone="warn">
          <a href={linkTo("dead-letters")}>{words.letters.some(letters)}</a>
        </Notice>
      )}
      <Switches />
      <Loaded query={query}>
        {(overview) =>
          overview.tasks.length === 0 ? (
            <Empty title={words.overview.none} icon={ChartColumn} />
          ) : (
            overview.tasks.map((task) => <LoopOverview key={task.task} task={task} overview={overview} />)
          )
        }
      </Loaded>
      <Measures />
      <Workers />
    </div>
  );
}
