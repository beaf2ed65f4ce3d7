import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import type { Overview } from "../api/shapes.js";
import { useWords, type Wording } from "../words/language.js";

export type Task = Overview["tasks"][number];
type Figures = Task["total"];
type Point = Partial<Figures> & { from: number };

interface Measure {
  name: keyof Wording["overview"]["charts"];
  as: "bars" | "lines";
  format(value: number): string;
  /** The top of its axis, if that is fixed. */
  top?: number;
  /** The first gives the figure for the whole period. */
  series: { label?: string; of(figures: Partial<Figures>): number | null | undefined }[];
}

const COLOURS = ["var(--accent)", "var(--second)"];
const TOOLTIP = {
  contentStyle: {
    padding: "6px 10px",
    border: "1px solid var(--edge)",
    borderRadius: 6,
    background: "var(--card)",
    fontSize: 12,
  },
  itemStyle: { padding: 0, color: "var(--ink)" },
};
const ratio = (part = 0, whole = 0): number | null => (whole > 0 ? part / whole : null);

function measuresIn({ show, overview: { series } }: Wording): Measure[] {
  return [
    {
      name: "throughput",
      as: "bars",
      format: show.compact,
      series: [
        { label: series.started, of: (each) => each.started ?? 0 },
        { label: series.ended, of: (each) => each.ended ?? 0 },
      ],
    },
    {
      name: "completion",
      as: "lines",
      format: show.percent,
      top: 1,
      series: [{ of: (each) => ratio(each.done, each.ended) }],
    },
    {
      name: "escalation",
      as: "lines",
      format: show.percent,
      top: 1,
      series: [{ of: (each) => ratio(each.escalated, each.started) }],
    },
    { name: "rounds", as: "lines", format: show.number, series: [{ of: (each) => ratio(each.rounds, each.ended) }] },
    {
      name: "latency",
      as: "lines",
      format: show.span,
      series: [
        { label: series.median, of: (each) => each.p50Ms },
        { label: series.p95, of: (each) => each.p95Ms },
      ],
    },
    { name: "spend", as: "bars", format: show.usd, series: [{ of: (each) => each.usage?.usd ?? 0 }] },
  ];
}

interface Props {
  measure: Measure;
  points: Point[];
  tick(at: number): string;
}

function Plot({ measure: { name, as, format, top, series }, points, tick, title }: Props & { title: string }) {
  const words = useWords();
  const data = points.map((point) => ({ from: point.from, ...series.map(({ of }) => of(point) ?? null) }));
  const isFlat = points.every((point) => series.every(({ of }) => !of(point)));
  const axis = { tickLine: false, axisLine: false, tick: { fill: "var(--muted)", fontSize: 11 } };
  return (
    <ComposedChart
      responsive
      width="100%"
      height={124}
      data={data}
      aria-label={title}
      barGap={1}
      margin={{ top: 8, right: 8, bottom: 0, left: 0 }}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis dataKey="from" scale="band" tickFormatter={tick} minTickGap={36} height={22} {...axis} />
      <YAxis
        tickFormatter={format}
        tickCount={3}
        width={54}
        domain={[0, top ?? (isFlat ? 2 : "auto")]}
        allowDecimals={name !== "throughput"}
        {...axis}
      />
      <Tooltip
        {...TOOLTIP}
        isAnimationActive={false}
        cursor={{ stroke: "var(--edge)" }}
        separator=" "
        labelFormatter={(at) => words.show.moment(Number(at))}
        formatter={(value) => format(Number(value))}
      />
      {series.map(({ label = title }, index) => {
        const [shared, colour] = [{ dataKey: String(index), name: label, isAnimationActive: false }, COLOURS[index]];
        return as === "bars" ? (
          <Bar key={label} {...shared} fill={colour} radius={[2, 2, 0, 0]} />
        ) : (
          <Line key={label} {...shared} stroke={colour} strokeWidth={1.75} dot={{ r: 2, fill: colour }} />
        );
      })}
    </ComposedChart>
  );
}

function Chart({ total, ...props }: Props & { total: Figures }) {
  const { name, format, series } = props.measure;
  const [title = "", unit] = useWords().overview.charts[name];
  const figure = series[0]?.of(total);
  const hasPoints = props.points.some((point) => series.some(({ of }) => typeof of(point) === "number"));
  return (
    <figure className="chart">
      <figcaption>
        <h3>{title}</h3>
        <span className="legend">
          {series.map(
            ({ label }, index) =>
              label && (
                <span key={label} className={`series-${index}`}>
                  {label}
                </span>
              ),
          )}
        </span>
        <p>
          <b>{typeof figure === "number" ? format(figure) : "—"}</b> <small>{unit}</small>
        </p>
      </figcaption>
      {hasPoints && <Plot {...props} title={title} />}
    </figure>
  );
}

export function Charts({ task, overview: { since, until, stepMs } }: { task: Task; overview: Overview }) {
  const words = useWords();
  const known = new Map(task.intervals.map((interval) => [interval.from, interval]));
  const points = Array.from({ length: Math.round((until - since) / stepMs) }, (_, index): Point => {
    const from = since + index * stepMs;
    return known.get(from) ?? { from };
  });
  const tick = until - since > 2 * 86_400_000 ? words.show.day : words.show.minute;
  return (
    <div className="charts">
      {measuresIn(words).map((measure) => (
        <Chart key={measure.name} measure={measure} points={points} total={task.total} tick={tick} />
      ))}
    </div>
  );
}
