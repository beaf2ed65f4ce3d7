import { type FormEvent, useId, useState } from "react";
import { flushSync } from "react-dom";
import { useMay } from "../api/session.js";
import { own, type RequestDetail } from "../api/shapes.js";
import { FieldInput } from "../form/field-input.js";
import { type Field, type Problem as FieldProblem, read } from "../form/fields.js";
import { Notice, Problem } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { type Choice, choicesFor, GRAVE, grantOf, needsThought } from "./choices.js";
import type { Draft } from "./draft.js";

export interface Decided {
  route: Choice["route"];
  body: Record<string, unknown>;
}

interface Props {
  request: RequestDetail;
  draft: Draft;
  change(some: Partial<Draft>): void;
  sending: { start(decided: Decided): void; isPending: boolean; error: Error | null };
}

function Choices(props: { choices: Choice[]; chosen: Choice | undefined; choose(name: string): void }) {
  const [words, id] = [useWords(), useId()];
  return (
    <div
      className={props.choices[0]?.name === "answer" ? "choices brief" : "choices"}
      role="radiogroup"
      aria-label={words.inbox.decision}
    >
      {props.choices.map(({ name }) => (
        <label key={name} className={GRAVE.includes(name) ? "choice grave" : "choice"}>
          <input
            type="radio"
            name={id}
            checked={name === props.chosen?.name}
            aria-labelledby={`${id}${name}`}
            aria-describedby={`${id}${name}-then`}
            onChange={() => props.choose(name)}
          />
          <b id={`${id}${name}`}>{words.choices[name][0]}</b>
          <span id={`${id}${name}-then`}>{words.choices[name][1]}</span>
        </label>
      ))}
    </div>
  );
}

/** What is typed for a choice: its form, or all of that as JSON. */
function fieldFor({ name, field }: Choice, { asJson }: Draft): Field | undefined {
  return field && asJson && name === "answer" ? { ...field, id: "json", kind: "json" } : field;
}

function Inputs(props: Props & { choice: Choice; problems: Map<string, FieldProblem> }) {
  const { request, draft, change, choice, problems } = props;
  const words = useWords();
  const form = { texts: draft.texts, problems, onChange: (texts: Draft["texts"]) => change({ texts }) };
  const field = fieldFor(choice, draft);
  return (
    <>
      {field && <FieldInput field={field} {...form} />}
      {choice.grant && <FieldInput field={choice.grant} {...form} />}
      <label className="field">
        <span className="label">
          {["guide", "grant"].includes(choice.name) ? words.inbox.guidance : words.common.note}{" "}
          <small>{words.common.optional}</small>
        </span>
        <textarea
          rows={2}
          maxLength={4000}
          value={draft.note}
          onChange={({ target }) => change({ note: target.value })}
        />
      </label>
      {choice.route === "reject" && (request.tool !== undefined || choice.name === "abandon") && (
        <label className="check">
          <input type="checkbox" checked={draft.stop} onChange={({ target }) => change({ stop: target.checked })} />
          {words.inbox.stop}
        </label>
      )}
    </>
  );
}

export function Decision(props: Props) {
  const { request, draft, change, sending } = props;
  const [words, may] = [useWords(), useMay("approver")];
  const [tried, setTried] = useState<string>();
  const choices = choicesFor(request, words);
  const choice = choices.find(({ name }) => name === draft.choice) ?? (needsThought(request) ? undefined : choices[0]);
  const problems = new Map<string, FieldProblem>();
  const [value, amount] = [choice && fieldFor(choice, draft), choice?.grant].map(
    (field) => field && read(field, draft.texts, problems),
  );
  const body = choice?.body?.(value) ?? {};
  const unchanged = choice?.name === "edit" && problems.size === 0 && Object.keys(body.set as object).length === 0;
  const [isOpen, checked] = [request.status === "open", tried === choice?.name];
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (!choice) return;
    const form = event.currentTarget;
    flushSync(() => setTried(choice.name));
    form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
    if (problems.size > 0 || unchanged) return;
    const [note, grant] = [draft.note.trim() || undefined, choice.grant && grantOf(choice.grant, amount)];
    const stop = (choice.route === "reject" && draft.stop) || undefined;
    sending.start({ route: choice.route, body: { ...body, note, grant, stop } });
  };
  const explained = own(words.explained, request.reason);
  return (
    <form className="card decision" onSubmit={submit} noValidate>
      <h2>{words.inbox.decision}</h2>
      <fieldset className="body stack" disabled={!may || !isOpen}>
        {!may && <Notice>{words.inbox.viewOnly}</Notice>}
        {!isOpen && <Notice tone="warn">{words.inbox.notSent}</Notice>}
        {explained && isOpen && <Notice tone="warn">{explained}</Notice>}
        <Choices choices={choices} chosen={choice} choose={(name) => change({ choice: name })} />
        {choice && may && <Inputs {...props} choice={choice} problems={checked ? problems : new Map()} />}
        {checked && unchanged && <Notice tone="bad">{words.inbox.unchanged}</Notice>}
        <Problem error={sending.error} />
        {choice && (
          <button
            type="submit"
            className={GRAVE.includes(choice.name) ? "danger" : "primary"}
            aria-disabled={sending.isPending}
          >
            {words.choices[choice.name][2]}
          </button>
        )}
        {choice?.name === "answer" && may && (
          <button type="button" className="link" onClick={() => change({ asJson: !draft.asJson })}>
            {draft.asJson ? words.form.asForm : words.form.asJson}
          </button>
        )}
      </fieldset>
    </form>
  );
}
