import { useVirtualizer } from "@tanstack/react-virtual";
import { Search } from "lucide-react";
import { type KeyboardEvent, useCallback, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { own } from "../api/shapes.js";
import { Badge } from "../parts/labels.js";
import { Empty } from "../parts/states.js";
import { useWords, type Wording } from "../words/language.js";
import { type Entry, verdictOf } from "./entries.js";
import { EntryRow } from "./entry-row.js";
import { Inspector } from "./inspector.js";
import type { Followed } from "./use-entries.js";

const ROW = 34;

const FILTERS: Record<keyof Wording["timeline"]["filters"], (entry: Entry) => boolean> = {
  all: () => true,
  model: ({ kind }) => kind === "model",
  tool: ({ kind }) => kind === "tool",
  verdict: ({ kind }) => kind === "verdict",
  trouble: (entry) =>
    (entry.ended?.status ?? "done") !== "done" ||
    (verdictOf(entry) ?? "pass") !== "pass" ||
    (!entry.kind && /^attempt\.|^request\.opened/.test(entry.first.type)),
};

function matching(entries: Entry[], filter: keyof typeof FILTERS, text: string): Entry[] {
  const sought = text.trim().toLowerCase();
  const holds = ({ events }: Entry): boolean =>
    events.some((event) => JSON.stringify(Object.values(event)).toLowerCase().includes(sought));
  return entries.filter((entry) => FILTERS[filter](entry) && (sought === "" || holds(entry)));
}

/** Only the rows in view are in the page. While the reader is at its end, the list keeps up with the run. */
function Rows({
  entries,
  chosen,
  choose,
}: {
  entries: Entry[];
  chosen: Entry | undefined;
  choose(entry: Entry): void;
}) {
  const words = useWords();
  const [list, count] = [useRef<HTMLDivElement>(null), useRef(entries.length)];
  const rows = useVirtualizer({
    count: entries.length,
    getScrollElement: () => list.current,
    estimateSize: useCallback(() => ROW, []),
    overscan: 12,
  });
  useEffect(() => {
    const box = list.current;
    if (box && entries.length > count.current && box.scrollTop + box.clientHeight >= (count.current - 1) * ROW)
      box.scrollTop = entries.length * ROW;
    count.current = entries.length;
  }, [entries.length]);
  const move = (event: KeyboardEvent): void => {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: entries.length, Home: -entries.length };
    const by = own(steps, event.key);
    if (by === undefined) return;
    event.preventDefault();
    const place = Math.max(0, Math.min(entries.length - 1, (chosen ? entries.indexOf(chosen) : -1) + by));
    rows.scrollToIndex(place);
    choose(entries[place] as Entry);
  };
  const shown = rows.getVirtualItems();
  const active = shown.some(({ index }) => entries[index] === chosen) ? `entry-${chosen?.first.seq}` : undefined;
  return (
    <div
      ref={list}
      className="entries"
      role="listbox"
      tabIndex={0}
      aria-label={words.run.tabs.timeline}
      aria-activedescendant={active}
      onKeyDown={move}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {shown.map(({ index, start }) => {
          const entry = entries[index] as Entry;
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and takes the keys.
            <div
              key={entry.first.seq}
              id={`entry-${entry.first.seq}`}
              role="option"
              aria-selected={entry === chosen}
              aria-posinset={index + 1}
              aria-setsize={entries.length}
              style={{ top: start, height: ROW }}
              onClick={() => choose(entry)}
            >
              <EntryRow
                entry={entry}
                revision={`${entry.events.length} ${entry.tokens} ${entry.microUsd} ${entry.open}`}
              />
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function Timeline({ run, entries, state }: { run: string; entries: Entry[]; state: Followed["state"] }) {
  const words = useWords();
  const [filter, setFilter] = useState<keyof typeof FILTERS>("all");
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState<Entry>();
  const [sought, inspector] = [useDeferredValue(typed), useRef<HTMLElement>(null)];
  // On a phone it lies under the list, out of sight.
  useEffect(() => {
    if (chosen && matchMedia("(pointer: coarse)").matches)
      inspector.current?.firstElementChild?.scrollIntoView({ block: "center" });
  }, [chosen]);
  const shown = useMemo(() => matching(entries, filter, sought), [entries, filter, sought]);
  return (
    <div className="timeline">
      <section className="card" aria-label={words.run.tabs.timeline}>
        <div className="tools">
          <select
            aria-label={words.timeline.filter}
            value={filter}
            onChange={({ target }) => setFilter(target.value as "all")}
          >
            {Object.entries(words.timeline.filters).map(([name, word]) => (
              <option key={name} value={name}>
                {word}
              </option>
            ))}
          </select>
          <label className="search">
            <Search />
            <input
              type="search"
              aria-label={words.timeline.find}
              placeholder={words.timeline.find}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          </label>
          <span className="muted tally">{words.timeline.count(shown.length)}</span>
          {state === "live" && <Badge tone="good">{words.timeline.live}</Badge>}
          {state instanceof Error && <Badge tone="warn">{words.timeline.reconnecting}</Badge>}
        </div>
        {shown.length > 0 ? (
          <Rows key={`${filter} ${sought}`} entries={shown} chosen={chosen} choose={setChosen} />
        ) : (
          <Empty title={words.timeline.none} />
        )}
      </section>
      <section ref={inspector} className="card inspector" aria-label={words.timeline.entry}>
        {chosen ? (
          <Inspector key={chosen.first.seq} run={run} entry={chosen} />
        ) : (
          <p className="body muted">{words.timeline.choose}</p>
        )}
      </section>
    </div>
  );
}
