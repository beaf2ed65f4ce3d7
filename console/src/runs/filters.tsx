import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { linkTo, linkWith, replaceAddress } from "../address.js";
import { own } from "../api/shapes.js";
import { LoopFilter } from "../parts/loop-filter.js";
import { useWords } from "../words/language.js";

const NAMES = ["search", "loop", "status", "from", "to"] as const;
export type Filter = Record<(typeof NAMES)[number], string>;

export const filterIn = (query: URLSearchParams): Filter =>
  Object.fromEntries(NAMES.map((name) => [name, query.get(name) ?? ""])) as Filter;

export const isFiltered = (filter: Filter): boolean => Object.values(filter).some(Boolean);

/** When a day begins where the reader is, or one so many days after it. */
export function midnightOf(day: string, later = 0): number | undefined {
  const date = new Date(`${day}T00:00`);
  const at = date.setDate(date.getDate() + later);
  return Number.isNaN(at) ? undefined : Math.max(0, at);
}

const set = (change: Partial<Filter>): void => replaceAddress(linkWith({ ...change, after: undefined }));

export function Filters({ filter }: { filter: Filter }) {
  const words = useWords();
  const [typed, setTyped] = useState(filter.search);
  useEffect(() => setTyped(filter.search), [filter.search]);
  useEffect(() => {
    if (typed === filter.search) return undefined;
    const timer = setTimeout(() => set({ search: typed }), 250);
    return () => clearTimeout(timer);
  }, [typed, filter.search]);
  return (
    <search className="filters">
      <label className="search">
        <Search />
        <input
          type="search"
          maxLength={200}
          aria-label={words.runs.search}
          placeholder={words.runs.search}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </label>
      <LoopFilter value={filter.loop} onChange={(loop) => set({ loop })} />
      <select
        aria-label={words.runs.status}
        value={own(words.status, filter.status) ? filter.status : ""}
        onChange={({ target }) => set({ status: target.value })}
      >
        <option value="">{words.runs.anyStatus}</option>
        {Object.entries(words.status).map(([status, word]) => (
          <option key={status} value={status}>
            {word}
          </option>
        ))}
      </select>
      {(["from", "to"] as const).map((name) => (
        <label key={name} className="date">
          {words.runs[name]}
          <input
            type="date"
            max="9999-12-31"
            value={filter[name]}
            onChange={({ target }) => set({ [name]: target.value })}
          />
        </label>
      ))}
      {isFiltered(filter) && <a href={linkTo("runs")}>{words.runs.clear}</a>}
    </search>
  );
}
