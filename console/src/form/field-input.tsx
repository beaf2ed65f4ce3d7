import { useId } from "react";
import { useWords } from "../words/language.js";
import { type Field, type Problem, type Texts, textOf } from "./fields.js";

interface Props {
  field: Field;
  texts: Texts;
  problems: ReadonlyMap<string, Problem>;
  onChange(texts: Texts): void;
}

function Group({ field, ...rest }: Props) {
  const words = useWords();
  const inputs = field.fields.map((each) => <FieldInput key={each.id} field={each} {...rest} />);
  if (field.name === "" || inputs.length === 0) return inputs;
  return (
    <fieldset className="group">
      <legend className="label">
        {field.label} {!field.required && <small>{words.common.optional}</small>}
      </legend>
      {field.description && <p className="hint">{field.description}</p>}
      {inputs}
    </fieldset>
  );
}

export function FieldInput(props: Props) {
  const [words, id] = [useWords(), useId()];
  const { field, texts, problems, onChange } = props;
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
      <label className="label" htmlFor={id}>
        {field.label} {!field.required && <small>{words.common.optional}</small>}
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
