import { ChevronRight, Workflow } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { path } from "../api/client.js";
import { useRead } from "../api/queries.js";
import { type Outline, own, type Way } from "../api/shapes.js";
import { Some } from "../parts/data.js";
import { Badge, partsOf } from "../parts/labels.js";
import { Empty, Loaded } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { Diagram, toneOf } from "./diagram.js";
import { type Entry, nameOf, parentOf } from "./entries.js";
import { pictureOf, type Stop } from "./picture.js";

interface Level {
  step: string;
  outline: Outline | null;
}

function useWidth() {
  const [element, [width, setWidth]] = [useRef<HTMLElement>(null), useState(0)];
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(element.current?.clientWidth ?? 0));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width] as const;
}

/** The picture in words, and the way into each box for a keyboard. */
function Stops({ stops, parents, open }: { stops: Stop[]; parents: Set<string>; open(stop: Stop): void }) {
  const words = useWords();
  const item = (stop: Stop, index: number) => {
    const name = nameOf(stop.step) || stop.node;
    return (
      <li key={index}>
        {stop.step && parents.has(stop.step) ? (
          <button type="button" className="link" aria-label={words.graph.inside(name)} onClick={() => open(stop)}>
            {name}
          </button>
        ) : (
          <span>{name}</span>
        )}
        {stop.status !== "done" && (
          <Badge tone={toneOf(stop.status)}>{own(words.status, stop.status ?? "") ?? words.timeline.open}</Badge>
        )}
        <small>{stop.ms ? words.show.span(stop.ms) : ""}</small>
      </li>
    );
  };
  return (
    <section className="card">
      <h2>{words.graph.way}</h2>
      <div className="body">
        <Some of={stops} first={30}>
          {(shown) => <ol className="stops">{shown.map(item)}</ol>}
        </Some>
      </div>
    </section>
  );
}

function Levels({ run, way, entries }: { run: string; way: Way; entries: Entry[] }) {
  const words = useWords();
  const [inner, setInner] = useState<Level[]>([]);
  const [card, room] = useWidth();
  const { step, outline } = inner.at(-1) ?? { step: "", outline: way.outline };
  const picture = useMemo(() => pictureOf(step, outline, way, entries), [step, outline, way, entries]);
  const parents = useMemo(() => new Set(entries.map(({ first }) => parentOf(first.path))), [entries]);
  const open = (stop: Stop | undefined): void => {
    if (!stop?.step || !parents.has(stop.step)) return;
    const inside = picture.nodes.find(({ name }) => name === stop.node)?.inside as Outline | undefined;
    setInner([...inner, { step: stop.step, outline: inside ?? null }]);
    card.current?.focus();
  };
  return (
    <div className="graph">
      <section className="card" ref={card} tabIndex={-1} aria-label={words.run.tabs.graph}>
        <nav className="tools levels" aria-label={words.graph.levels}>
          {["", ...inner.map((level) => level.step)].map((each, depth) => (
            <span key={each}>
              {depth > 0 && <ChevronRight />}
              <button
                type="button"
                className="link"
                disabled={depth === inner.length}
                onClick={() => setInner(inner.slice(0, depth))}
              >
                {nameOf(each) || partsOf(run).item}
              </button>
            </span>
          ))}
        </nav>
        {picture.nodes.length === 0 && <Empty title={words.graph.none} icon={Workflow} />}
        {picture.nodes.length > 0 && room > 0 && (
          <Diagram
            picture={picture}
            room={room}
            open={(name) => open(picture.stops.findLast(({ node }) => node === name))}
          />
        )}
        {picture.derived && picture.nodes.length > 0 && (
          <p className="body hint">
            {words.graph.derived} {picture.more > 0 && words.common.leftOut(picture.more)}
          </p>
        )}
      </section>
      {picture.stops.length > 0 && <Stops stops={picture.stops} parents={parents} open={open} />}
    </div>
  );
}

export default function GraphView({ run, entries }: { run: string; entries: Entry[] }) {
  const query = useRead<Way>(path(["runs", run, "graph"]));
  return <Loaded query={query}>{(way) => <Levels run={run} way={way} entries={entries} />}</Loaded>;
}
