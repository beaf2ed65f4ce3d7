// biome-ignore-all lint/suspicious/noArrayIndexKey: a column has no identity but its place.
import { linkTo } from "../address.js";
import type { Loop, Run } from "../api/shapes.js";
import { partsOf, Status, whyOf } from "../parts/labels.js";
import { useWords } from "../words/language.js";

const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** Runs of one loop are shown under that loop's own columns. Those of several share one. */
export function RunsTable({ runs, loops }: { runs: Run[]; loops: Loop[] }) {
  const words = useWords();
  const columnsOf = (task: string): string[] => loops.find(({ name }) => name === task)?.columns ?? [];
  const [only, ...others] = new Set(runs.map(({ task }) => task));
  const columns = only !== undefined && others.length === 0 ? columnsOf(only) : undefined;
  const costs = runs.some(({ usage }) => usage.usd > 0);
  const aligned = (place: number): string | undefined =>
    runs.every(({ cells }) => !cells[place] || FIGURE.test(cells[place])) ? "figure" : undefined;
  const alignments = columns?.map((_, place) => aligned(place)) ?? [];
  return (
    <table className="grid runs">
      <thead>
        <tr>
          <th>{words.runs.run}</th>
          <th>{words.runs.status}</th>
          {(columns ?? [words.runs.result]).map((column, place) => (
            <th key={place} className={alignments[place]}>
              {column}
            </th>
          ))}
          {costs && <th className="figure">{words.runs.cost}</th>}
          <th className="figure">{words.runs.started}</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.id}>
            <td className="name">
              <a href={linkTo("runs", run.id)} title={run.id}>
                {partsOf(run.id).item}
              </a>
              {!columns && <small>{run.task}</small>}
            </td>
            <td className="state">
              <Status status={run.status} /> <small>{whyOf(words, run)}</small>
            </td>
            {columns?.map((column, place) => (
              <td key={place} className={`cell ${alignments[place] ?? ""}`} data-label={column}>
                {run.cells[place]}
              </td>
            )) ?? (
              <td className="cells">
                {run.cells.map(
                  (cell, place) =>
                    cell && (
                      <span key={place}>
                        {/^\d+$/.test(cell) && <small>{columnsOf(run.task)[place]} </small>}
                        {cell}
                      </span>
                    ),
                )}
              </td>
            )}
            {costs && (
              <td className="cell figure" data-label={words.runs.cost}>
                {run.usage.usd > 0 ? words.show.usd(run.usage.usd) : ""}
              </td>
            )}
            <td className="when figure">
              <time title={words.show.exact(run.createdAt)}>{words.show.moment(run.createdAt)}</time>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
