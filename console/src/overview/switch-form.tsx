import { type ReactNode, useId, useState } from "react";
import type { POSITIONS, SwitchKind } from "../../../src/journal/switch-terms.js";
import { path, post } from "../api/client.js";
import { useRead } from "../api/queries.js";
import type { Switch, SwitchTargets } from "../api/shapes.js";
import { Confirm } from "../parts/confirm.js";
import { useWords } from "../words/language.js";

const LIMITED = "limited";
/** The type holds this to the server's own table. */
const CHOICES: typeof POSITIONS = {
  model: ["fallback"],
  mode: ["rules-only"],
  tool: ["off", "fallback"],
  intake: ["paused"],
  concurrency: [],
  spend: ["stopped"],
};

function Field({ label, children }: { label: string; children(id: string): ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label className="label" htmlFor={id}>
        {label}
      </label>
      {children(id)}
    </div>
  );
}

function Choice(props: { label: string; value: string; options: [string, string][]; onChange(value: string): void }) {
  return (
    <Field label={props.label}>
      {(id) => (
        <select id={id} value={props.value} onChange={({ target }) => props.onChange(target.value)}>
          {props.options.map(([value, word]) => (
            <option key={value} value={value}>
              {word}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Why({ value, onChange }: { value: string; onChange(value: string): void }) {
  return (
    <Field label={useWords().switches.columns.why}>
      {(id) => <input id={id} maxLength={1000} value={value} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

/** A name that nothing shows is taken only once the person has said so. */
function Target({ kind, value, onChange }: { kind: SwitchKind; value: string; onChange(value: string): void }) {
  const [{ switches }, list] = [useWords(), useId()];
  const { data } = useRead<SwitchTargets>(path(["switches", "targets"]), false);
  const known = data?.[kind === "model" ? "models" : kind === "tool" ? "tools" : "loops"] ?? [];
  return (
    <>
      <Field label={switches.columns.target}>
        {(id) => <input id={id} required list={list} value={value} onChange={({ target }) => onChange(target.value)} />}
      </Field>
      <datalist id={list}>
        {known.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {value.trim() !== "" && !known.includes(value.trim()) && (
        <label key={value} className="hint">
          <input type="checkbox" required /> {switches.unknown}
        </label>
      )}
    </>
  );
}

/** Sets a switch: this one, or with none given, any. */
export function SwitchForm({ given, onClose }: { given?: Switch; onClose(): void }) {
  const { switches } = useWords();
  const [kind, setKind] = useState(given?.kind ?? "intake");
  const [target, setTarget] = useState(given?.target ?? "");
  const [chosen, setChosen] = useState<string | false>(
    given && !given.person ? "normal" : typeof given?.to === "string" && given.to,
  );
  const [runs, setRuns] = useState(typeof given?.to === "number" ? String(given.to) : "1");
  const [span, setSpan] = useState("");
  const [why, setWhy] = useState("");
  const named = [...CHOICES[kind], "normal" as const].map((to): [string, string] => [to, switches.positions[to]]);
  const positions = kind === "concurrency" ? [[LIMITED, switches.limited] as [string, string], ...named] : named;
  const to = (positions.find(([value]) => value === chosen) ?? positions[0])?.[0] ?? "normal";
  const change = { kind, target: target.trim(), to: to === LIMITED ? Number(runs) : to };
  const act = () => post(path(["switches"]), { ...change, why: why.trim(), for: span || undefined, force: true });
  const subject = given ? `${switches.kinds[kind]} · ${target}` : switches.overrides;
  return (
    <Confirm verb={switches.set} subject={subject} act={act} onClose={onClose}>
      {!given && (
        <>
          <Choice
            label={switches.columns.kind}
            value={kind}
            options={Object.entries(switches.kinds)}
            onChange={(value) => setKind(value as SwitchKind)}
          />
          <Target kind={kind} value={target} onChange={setTarget} />
        </>
      )}
      <Choice label={switches.columns.to} value={to} options={positions} onChange={setChosen} />
      {to === LIMITED && (
        <Field label={switches.runs}>
          {(id) => (
            <input id={id} type="number" required min={1} value={runs} onChange={(e) => setRuns(e.target.value)} />
          )}
        </Field>
      )}
      <p className="hint">{to === "normal" ? switches.overrides : switches.explained[kind]}</p>
      <Choice label={switches.lasts} value={span} options={Object.entries(switches.spans)} onChange={setSpan} />
      <Why value={why} onChange={setWhy} />
    </Confirm>
  );
}
