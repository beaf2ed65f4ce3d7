import type { ReactNode } from "react";
import { linkWith, useAddress } from "../address.js";
import { path } from "../api/client.js";
import { useRead } from "../api/queries.js";
import type { Measured } from "../api/shapes.js";
import { Badge } from "../parts/labels.js";
import { Loaded } from "../parts/states.js";
import type { Formats } from "../words/formats.js";
import { useWords } from "../words/language.js";

type Row = Measured["measures"][number];
type Words = ReturnType<typeof useWords>["measures"];
type Column<Of> = [name: keyof Words["columns"], cell: (row: Of, show: Formats) => ReactNode];

const TONES = { met: "good", missed: "bad", unproven: "plain" } as const;

const or = (value: number | null | undefined, show: (value: number) => string): string =>
  value === null || value === undefined ? "–" : show(value);

const FAILED: Column<Row> = [
  "failed",
  (row, show) =>
    row.failures > 0 ? <b className="failing">{or(row.failureRate, show.share)}</b> : or(row.failureRate, show.share),
];
const LATENCY: Column<Row>[] = [
  ["p50", (row, show) => or(row.latencyMs?.p50, show.span)],
  ["p95", (row, show) => or(row.latencyMs?.p95, show.span)],
];
const COST: Column<Row> = ["cost", (row, show) => show.usd(row.usd)];

const WORK: Column<Row>[] = [
  ["ended", (row, show) => show.number(row.calls)],
  ["done", (row, show) => or(row.completionRate, show.share)],
  FAILED,
  ...LATENCY,
  ["steps", (row, show) => or(row.steps?.mean, show.number)],
  ["rounds", (row, show) => or(row.rounds?.mean, show.number)],
  ["firstPass", (row, show) => or(row.firstRoundPassRate, show.share)],
  ["person", (row, show) => or(row.interventionRate, show.share)],
  ["efficiency", (row, show) => or(row.stepEfficiency, show.share)],
  COST,
];

const CALLS: Column<Row>[] = [
  ["attempts", (row, show) => show.number(row.calls)],
  FAILED,
  ["rateLimited", (row, show) => show.number(row.rateLimited)],
  ["refused", (row, show) => show.number(row.refused)],
  ...LATENCY,
  ["tokens", (row, show) => or(row.kind === "model" ? row.tokens : null, show.compact)],
  COST,
];

const LOAD: Column<Measured["load"][number]>[] = [
  ["backlog", (row, show) => show.number(row.backlog)],
  ["oldest", (row, show) => or(row.backlog > 0 ? row.backlogMs : null, show.span)],
  ["workers", (row, show) => show.number(row.workers)],
  ["cpu", (row, show) => or(row.cpu, show.percent)],
  ["memory", (row, show) => or(row.memoryBytes, show.bytes)],
];

function Table<Of>(props: { title: string; columns: Column<Of>[]; rows: [key: string, name: ReactNode, row: Of][] }) {
  const { measures, show } = useWords();
  const { title, columns, rows } = props;
  if (rows.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: on a narrow screen it scrolls, which a keyboard must be able to do.
    <section className="figures" aria-label={title} tabIndex={0}>
      <table className="grid">
        <thead>
          <tr>
            <th>{title}</th>
            {columns.map(([name]) => (
              <th key={name} title={measures.hints[name]}>
                {measures.columns[name]}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([key, name, row]) => (
            <tr key={key}>
              <td>{name}</td>
              {columns.map(([column, cell]) => (
                <td key={column}>{cell(row, show)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Goals({ name: loop, objectives, rewards }: Row) {
  const { measures, show } = useWords();
  return (
    <>
      {objectives.map(({ name, target, runs, share, status }) => (
        <li key={name}>
          <Badge tone={TONES[status]}>{measures.standing[status]}</Badge>
          <b>{name}</b>
          <span className="meta">
            <span>{loop}</span>
            <span>{measures.reached(or(share, show.exactShare), runs, show.exactShare(target))}</span>
          </span>
        </li>
      ))}
      {Object.entries(rewards).map(([name, { runs, mean, errors, error }]) => (
        <li key={`reward ${name}`}>
          <Badge tone={errors > 0 ? "warn" : "plain"}>{measures.reward}</Badge>
          <b>{name}</b>
          <span className="meta">
            <span>{loop}</span>
            <span>{measures.mean(or(mean, show.figure), runs)}</span>
          </span>
          {error !== undefined && <p className="lines">{measures.rewardFailed(errors, error)}</p>}
        </li>
      ))}
    </>
  );
}

function Tables({ measures: all, load }: Measured) {
  const { measures } = useWords();
  const of = (kind: Row["kind"]): Row[] => all.filter((row) => row.kind === kind);
  const entry = (row: Row, name: ReactNode): [string, ReactNode, Row] => [
    `${row.kind}\n${row.loop}\n${row.name}`,
    name,
    row,
  ];
  const withNodes = (loop: Row) => [
    entry(loop, <b>{loop.name}</b>),
    ...of("node").flatMap((node) =>
      node.loop === loop.name ? [entry(node, <span className="inner">{node.name}</span>)] : [],
    ),
  ];
  const judged = of("loop").filter(({ objectives, rewards }) => objectives.length + Object.keys(rewards).length > 0);
  return (
    <>
      {all.length === 0 && <p className="body muted">{measures.quiet}</p>}
      {judged.length > 0 && (
        <div className="sources">
          <h3>{measures.goals}</h3>
          <ul>
            {judged.map((loop) => (
              <Goals key={loop.name} {...loop} />
            ))}
          </ul>
        </div>
      )}
      <Table title={measures.tables.work} columns={WORK} rows={of("loop").flatMap(withNodes)} />
      {(["tool", "model"] as const).map((kind) => (
        <Table
          key={kind}
          title={measures.tables[kind]}
          columns={CALLS}
          rows={of(kind).map((row) => entry(row, row.name))}
        />
      ))}
      <Table title={measures.tables.load} columns={LOAD} rows={load.map((row) => [row.loop, row.loop, row])} />
    </>
  );
}

export function Measures() {
  const [{ measures }, { query: asked }] = [useWords(), useAddress()];
  const window = Object.keys(measures.windows).find((each) => each === asked.get("window")) ?? "1h";
  const query = useRead<Measured>(path(["measures"], { window }), 5000, true);
  return (
    <section className="card measures" aria-label={measures.title}>
      <header className="row">
        <h2>{measures.title}</h2>
        <nav className="segments" aria-label={measures.window}>
          {Object.entries(measures.windows).map(([name, word]) => (
            <a key={name} href={linkWith({ window: name })} aria-current={name === window || undefined}>
              {word}
            </a>
          ))}
        </nav>
      </header>
      <Loaded query={query}>{(measured) => <Tables {...measured} />}</Loaded>
    </section>
  );
}
