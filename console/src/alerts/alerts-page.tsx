import { ShieldCheck } from "lucide-react";
import { linkTo } from "../address.js";
import { path } from "../api/client.js";
import { usePages, useRead } from "../api/queries.js";
import type { Alerts, Decision, Decisions as Page } from "../api/shapes.js";
import { Fold } from "../parts/data.js";
import { Ago, Badge, type Tone } from "../parts/labels.js";
import { Empty, Loaded, More, Notice } from "../parts/states.js";
import { useWords } from "../words/language.js";

const TONES: Record<Decision["action"], Tone> = {
  alert: "bad",
  switch: "busy",
  probe: "plain",
  renew: "plain",
  retry: "plain",
  over: "good",
};

export const useAlerts = () => useRead<Alerts>(path(["alerts"]), 5000);

function Failures({ failures }: Decision["evidence"]) {
  const { alerts, show } = useWords();
  const { columns } = alerts;
  return (
    <table className="grid stacks">
      <thead>
        <tr>
          {Object.values(columns).map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {failures.map(({ run, step, code, at }, place) => (
          <tr key={place}>
            <td data-label={columns.run}>
              <a href={linkTo("runs", run)}>{run}</a>
            </td>
            <td data-label={columns.step}>{step}</td>
            <td data-label={columns.code}>{code}</td>
            <td data-label={columns.at} className="short">
              {show.exact(at)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Facts({ incident, loops, at }: Decision) {
  const { alerts } = useWords();
  return (
    <p className="meta">
      {incident !== null && <span>{alerts.incident(incident)}</span>}
      {loops.map((loop) => (
        <a key={loop} href={linkTo("runs", undefined, { loop })}>
          {loop}
        </a>
      ))}
      <Ago at={at} />
    </p>
  );
}

function Alert({ alert }: { alert: Decision }) {
  return (
    <section className="card alert" aria-label={useWords().alerts.incident(alert.incident ?? 0)}>
      <header>
        <h2>{alert.summary}</h2>
        <Facts {...alert} />
      </header>
      {alert.evidence.failures.length > 0 && <Failures {...alert.evidence} />}
    </section>
  );
}

function Decided({ decision }: { decision: Decision }) {
  const { alerts } = useWords();
  const { action, summary, evidence } = decision;
  return (
    <li className="decided">
      <Badge tone={TONES[action]}>{alerts.action[action]}</Badge>
      <div>
        <p>{summary}</p>
        <Facts {...decision} />
        {evidence.failures.length > 0 && (
          <Fold title={alerts.failures} className="aside">
            <Failures {...evidence} />
          </Fold>
        )}
      </div>
    </li>
  );
}

function Decisions() {
  const { alerts } = useWords();
  const query = usePages<Page>(["decisions"]);
  const decisions = query.data?.pages.flatMap((page) => page.decisions) ?? [];
  return (
    <>
      <section className="card" aria-label={alerts.decisions}>
        <h2>{alerts.decisions}</h2>
        <Loaded query={query}>
          {() =>
            decisions.length === 0 ? (
              <p className="body muted">{alerts.noDecisions}</p>
            ) : (
              <ul>
                {decisions.map((each) => (
                  <Decided
                    key={JSON.stringify([each.at, each.action, each.topic, each.rule, each.move])}
                    decision={each}
                  />
                ))}
              </ul>
            )
          }
        </Loaded>
      </section>
      <More query={query} />
    </>
  );
}

export function AlertsPage() {
  const words = useWords();
  return (
    <div className="page slim stack">
      <header>
        <h1>{words.pages.alerts}</h1>
        <p className="muted">
          {words.alerts.lead} <a href={linkTo("overview")}>{words.switches.see}</a>
        </p>
      </header>
      <Loaded query={useAlerts()}>
        {({ alerts, supervised }) => (
          <>
            {!supervised && <Notice tone="warn">{words.alerts.unsupervised}</Notice>}
            {alerts.map((alert) => (
              <Alert key={alert.incident} alert={alert} />
            ))}
            {alerts.length === 0 && (
              <div className="card">
                <Empty title={words.alerts.none} icon={ShieldCheck} />
              </div>
            )}
          </>
        )}
      </Loaded>
      <Decisions />
    </div>
  );
}
