import { useState } from "react";
import { path, post } from "../api/client.js";
import { usePages, useSwitches } from "../api/queries.js";
import { useMay } from "../api/session.js";
import type { Switch, SwitchHistory, SwitchRecord } from "../api/shapes.js";
import { Confirm } from "../parts/confirm.js";
import { Fold } from "../parts/data.js";
import { Ago, Badge } from "../parts/labels.js";
import { Loaded, More } from "../parts/states.js";
import { useWords, type Wording } from "../words/language.js";
import { SwitchForm, Why } from "./switch-form.js";

const positionIn = ({ switches }: Wording, to: SwitchRecord["to"]): string =>
  typeof to === "number" ? switches.atMost(to) : switches.positions[to];

/** A setting, whether it stands or is history. */
function Cells({ record, beneath }: { record: Omit<SwitchRecord, "id">; beneath?: Switch["supervisor"] }) {
  const words = useWords();
  const { kind, target, to, as, by, at, until, why } = record;
  const { switches, show } = words;
  const { columns } = switches;
  // The supervisor renews its setting while the trouble lasts, so that time says nothing of when it will end.
  const isLease = as === "supervisor" && kind !== "spend";
  return (
    <>
      <td data-label={columns.kind} className="short">
        {switches.kinds[kind]}
      </td>
      <td data-label={columns.target} className="short">
        <b>{target}</b>
      </td>
      <td data-label={columns.to}>
        <div>
          <Badge tone={to === "normal" || to === "auto" ? "plain" : "warn"}>{positionIn(words, to)}</Badge>{" "}
          {until !== undefined && !isLease && <small>{switches.until(show.moment(until))}</small>}
          {beneath && <p className="hint">{switches.overridden(positionIn(words, beneath.to))}</p>}
        </div>
      </td>
      <td data-label={columns.by} className="short">
        <div>
          {as === "supervisor" ? switches.supervisor : by}{" "}
          <small>
            <Ago at={at} />
          </small>
        </div>
      </td>
      <td data-label={columns.why}>{why}</td>
    </>
  );
}

function Head({ withActions = false }: { withActions?: boolean }) {
  return (
    <thead>
      <tr>
        {Object.values(useWords().switches.columns).map((column) => (
          <th key={column}>{column}</th>
        ))}
        {withActions && <td />}
      </tr>
    </thead>
  );
}

function Release({ given: { kind, target, supervisor }, onClose }: { given: Switch; onClose(): void }) {
  const [words, [why, setWhy]] = [useWords(), useState("")];
  const { switches } = words;
  const act = () => post(path(["switches", "release"]), { kind, target, why: why.trim() });
  return (
    <Confirm verb={switches.release} subject={`${switches.kinds[kind]} · ${target}`} act={act} onClose={onClose}>
      <p>{switches.releasing(positionIn(words, supervisor?.to ?? "normal"))}</p>
      <Why value={why} onChange={setWhy} />
    </Confirm>
  );
}

type Asked = { to: "set"; given?: Switch } | { to: "release"; given: Switch };

function Row({ given, ask }: { given: Switch; ask?: (asked: Asked) => void }) {
  const { switches } = useWords();
  const { kind, target, person, supervisor } = given;
  const setting = person ?? supervisor;
  if (!setting) return null;
  return (
    <tr>
      <Cells
        record={{ kind, target, as: person ? "person" : "supervisor", ...setting }}
        beneath={person && supervisor}
      />
      {ask && (
        <td>
          <div className="row">
            <button type="button" onClick={() => ask({ to: "set", given })}>
              {person ? switches.change : switches.override}
            </button>
            {person && (
              <button type="button" onClick={() => ask({ to: "release", given })}>
                {switches.release}
              </button>
            )}
          </div>
        </td>
      )}
    </tr>
  );
}

function History() {
  const [{ switches }, query] = [useWords(), usePages<SwitchHistory>(["switches", "history"], { limit: 20 })];
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const records = pages.flatMap(({ changes }) => changes);
        if (records.length === 0) return <p className="body muted">{switches.noHistory}</p>;
        return (
          <>
            <table className="grid stacks">
              <Head />
              <tbody>
                {records.map((record) => (
                  <tr key={record.id}>
                    <Cells record={record} />
                  </tr>
                ))}
              </tbody>
            </table>
            <More query={query} />
          </>
        );
      }}
    </Loaded>
  );
}

export function Switches() {
  const [{ switches: words }, isAdmin] = [useWords(), useMay("admin")];
  const query = useSwitches();
  const [asked, setAsked] = useState<Asked>();
  const close = () => setAsked(undefined);
  return (
    <section className="card panel-table switches" aria-label={words.title}>
      <header className="row">
        <h2>{words.title}</h2>
        {isAdmin ? (
          <button type="button" onClick={() => setAsked({ to: "set" })}>
            {words.set}
          </button>
        ) : (
          <small>{words.adminsOnly}</small>
        )}
      </header>
      <Loaded query={query}>
        {({ switches }) =>
          switches.length === 0 ? (
            <p className="body muted">{words.none}</p>
          ) : (
            <table className="grid stacks">
              <Head withActions={isAdmin} />
              <tbody>
                {switches.map((each) => (
                  <Row key={`${each.kind} ${each.target}`} given={each} ask={isAdmin ? setAsked : undefined} />
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
      <Fold title={words.history}>
        <History />
      </Fold>
      {asked?.to === "set" && <SwitchForm given={asked.given} onClose={close} />}
      {asked?.to === "release" && <Release given={asked.given} onClose={close} />}
    </section>
  );
}
