import { useId, useState } from "react";
import { useWords } from "../words/language.js";
import { type Field, isTouched, type Problem, type Texts, textOf } from "./fields.js";

interface Props {
  field: Field;
  /** Whether it says so if it is optional. Default: it does. */
  marked?: boolean;
  texts: Texts;
  problems: ReadonlyMap<string, Problem>;
  onChange(texts: Texts): void;
}

function Group({ field, ...rest }: Props) {
  const words = useWords();
  // Where nothing is required, saying so of each field says nothing.
  const marked = field.fields.some(({ required }) => required);
  const inputs = field.fields.map((each) => <FieldInput key={each.id} {...rest} field={each} marked={marked} />);
  const [wasTouched] = useState(() => isTouched(field, rest.texts));
  if (field.name === "" || inputs.length === 0) return inputs;
  const hint = field.description && <p className="hint">{field.description}</p>;
  if (field.required)
    return (
      <fieldset className="group">
        <legend className="label">{field.label}</legend>
        {hint}
        {inputs}
      </fieldset>
    );
  const isWrong = [...rest.problems.keys()].some((id) => id.startsWith(field.id.slice(0, -1)));
  return (
    <details ref={(details) => void (isWrong && details?.setAttribute("open", ""))} open={wasTouched}>
      <summary className="label">
        {field.label} <small>{words.common.optional}</small>
      </summary>
      <div className="group">
        {hint}
        {inputs}
      </div>
    </details>
  );
}

export function FieldInput(props: Props) {
  const [words, id] = [useWords(), useId()];
  const { field, texts, problems, onChange, marked = true } = props;
  if (field.kind === "group") return <Group {...props} />;
  const problem = problems.get(field.id);
  const control = {
    id,
    value: textOf(field, texts),
    "aria-required": field.required,
    "aria-invalid": problem !== undefined,
    "aria-describedby": `${id}-hint ${id}-problem`,
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...texts, [field.id]: target.value }),
  };
  const isNumeric = ["number", "integer", "money"].includes(field.kind);
  return (
    <div className="field">
      <label className={field.label.length > 32 ? "label sentence" : "label"} htmlFor={id}>
        {field.label} {marked && !field.required && <small>{words.common.optional}</small>}
      </label>
      <p className="hint" id={`${id}-hint`}>
        {field.description}
      </p>
      {field.kind === "choice" ? (
        <select {...control}>
          <option value="">{words.form.choose}</option>
          {field.options.map(({ value, label }) => (
            <option key={JSON.stringify(value)} value={JSON.stringify(value)}>
              {label}
            </option>
          ))}
        </select>
      ) : isNumeric ? (
        <input
          {...control}
          inputMode="decimal"
          autoComplete="off"
          placeholder={field.kind === "money" ? words.form.money : undefined}
        />
      ) : field.kind === "json" ? (
        <textarea {...control} className="code" rows={5} spellCheck={false} placeholder="JSON" />
      ) : (
        <textarea {...control} rows={2} />
      )}
      <p className="wrong" id={`${id}-problem`}>
        {problem && words.form.problems[problem.is](problem.bound ?? "")}
      </p>
    </div>
  );
}
