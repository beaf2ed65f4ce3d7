import { ChevronLeft, ChevronRight, FolderUp, List } from "lucide-react";
import { useState } from "react";
import { linkWith, useAddress } from "../address.js";
import { path } from "../api/client.js";
import { useLoops, useRead } from "../api/queries.js";
import { own, type Runs } from "../api/shapes.js";
import { Pauses } from "../parts/pauses.js";
import { Empty, Loaded } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { Filters, filterIn, isFiltered, midnightOf } from "./filters.js";
import { LoopDesk, LoopResults } from "./loop-desk.js";
import { RunsTable } from "./runs-table.js";

function Paging({ after, next }: { after: string; next: string | null }) {
  const words = useWords();
  // The API pages one way. A page that was reached by a link goes back to the first.
  const [before] = useState(() => new Map<string, string>());
  const turn = (): void => {
    if (next) before.set(next, after);
    scrollTo(0, 0);
  };
  return (
    <nav className="row paging" aria-label={words.runs.paging}>
      {after && (
        <a className="button" href={linkWith({ after: before.get(after) })}>
          <ChevronLeft /> {words.runs.newer}
        </a>
      )}
      {next && (
        <a className="button" href={linkWith({ after: next })} onClick={turn}>
          {words.runs.older} <ChevronRight />
        </a>
      )}
    </nav>
  );
}

export function RunsPage() {
  const [words, { query }] = [useWords(), useAddress()];
  const [filter, after] = [filterIn(query), query.get("after") ?? ""];
  const [desksOpen, setDesksOpen] = useState(false);
  const loops = useLoops().data?.loops ?? [];
  const chosen = loops.filter(({ name }) => !filter.loop || filter.loop === name);
  const asked = {
    task: filter.loop,
    status: own(words.status, filter.status) && filter.status,
    search: filter.search.trim(),
    since: midnightOf(filter.from),
    until: midnightOf(filter.to, 1),
    after,
  };
  const page = useRead<Runs>(path(["runs"], asked), undefined, true);
  return (
    <div className="page runs-page">
      <header className="row">
        <h1>{words.pages.runs}</h1>
        <button
          type="button"
          className="primary desks-toggle"
          aria-expanded={desksOpen}
          onClick={() => setDesksOpen(!desksOpen)}
        >
          <FolderUp /> {words.runs.desks}
        </button>
      </header>
      <aside className={desksOpen ? "desks open" : "desks"} aria-label={words.runs.desks}>
        {chosen.map((loop) => (
          <LoopDesk key={loop.name} loop={loop} />
        ))}
        {chosen.map((loop) => (
          <LoopResults key={loop.name} loop={loop} />
        ))}
      </aside>
      <div className="listing stack">
        <Pauses loop={filter.loop} />
        <Filters filter={filter} />
        <div className="card" aria-busy={page.isPlaceholderData}>
          <Loaded query={page}>
            {({ runs }) => {
              if (runs.length > 0) return <RunsTable runs={runs} loops={loops} />;
              if (isFiltered(filter) || after) return <Empty title={words.runs.noMatch} />;
              return (
                <Empty title={words.runs.none} icon={List}>
                  {words.runs.noneHint}
                </Empty>
              );
            }}
          </Loaded>
        </div>
        <Paging after={after} next={page.data?.next ?? null} />
      </div>
    </div>
  );
}
