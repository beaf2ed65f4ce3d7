import { path } from "../api/client.js";
import { useRead } from "../api/queries.js";
import type { Worker } from "../api/shapes.js";
import { Ago, Badge } from "../parts/labels.js";
import { Loaded } from "../parts/states.js";
import { useWords } from "../words/language.js";

const TONES = { working: "good", draining: "warn", gone: "bad" } as const;

function Row({ host, pid, version, loops, slots, busy, cpu, memoryBytes, startedAt, seenAt, state }: Worker) {
  const { workers, show } = useWords();
  const { columns } = workers;
  return (
    <tr>
      <td data-label={columns.host}>
        <b>{host}</b> <small>{workers.process(pid)}</small>
      </td>
      <td data-label={columns.state}>
        <Badge tone={TONES[state]}>{workers.state[state]}</Badge>
      </td>
      <td data-label={columns.loops}>{loops.join(", ")}</td>
      <td data-label={columns.busy} className="short">
        {busy} / {slots}
      </td>
      <td data-label={columns.cpu} className="short">
        {show.percent(cpu)}
      </td>
      <td data-label={columns.memory} className="short">
        {show.bytes(memoryBytes)}
      </td>
      <td data-label={columns.version} className="short">
        {version}
      </td>
      <td data-label={columns.started}>{show.moment(startedAt)}</td>
      <td data-label={columns.seen}>
        <Ago at={seenAt} />
      </td>
    </tr>
  );
}

export function Workers() {
  const words = useWords();
  const query = useRead<{ workers: Worker[] }>(path(["workers"]), 5000);
  return (
    <section className="card panel-table" aria-label={words.workers.title}>
      <h2>{words.workers.title}</h2>
      <Loaded query={query}>
        {({ workers }) =>
          workers.length === 0 ? (
            <p className="body muted">{words.workers.none}</p>
          ) : (
            <table className="grid stacks">
              <thead>
                <tr>
                  {Object.values(words.workers.columns).map((column) => (
                    <th key={column}>{column}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {workers.map((worker) => (
                  <Row key={worker.id} {...worker} />
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </section>
  );
}
