import { useLoops } from "../api/queries.js";
import { useWords } from "../words/language.js";

export function LoopFilter({ value, onChange }: { value: string; onChange(loop: string): void }) {
  const words = useWords();
  const names = new Set([...(useLoops().data?.loops.map(({ name }) => name) ?? []), ...(value ? [value] : [])]);
  return (
    <select aria-label={words.common.loop} value={value} onChange={({ target }) => onChange(target.value)}>
      <option value="">{words.common.allLoops}</option>
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}
