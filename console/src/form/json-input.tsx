import { type ReactNode, useState } from "react";
import { FieldInput } from "./field-input.js";
import { fieldOf, type Problem, read, type Texts } from "./fields.js";

/** A box for JSON. `take` gives its value, or shows what is wrong with it and gives undefined. */
export function useJsonInput(
  label: string,
  required: boolean,
): { input: ReactNode; take(): { value: unknown } | undefined } {
  const [texts, setTexts] = useState<Texts>({});
  const [shown, setShown] = useState(new Map<string, Problem>());
  const field = { ...fieldOf({}, { hints: {}, yes: "", no: "" }, [], required), label };
  return {
    input: <FieldInput field={field} texts={texts} problems={shown} onChange={setTexts} />,
    take() {
      const problems = new Map<string, Problem>();
      const value = read(field, texts, problems);
      setShown(problems);
      return problems.size === 0 ? { value } : undefined;
    },
  };
}
