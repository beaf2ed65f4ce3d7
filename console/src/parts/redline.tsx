// biome-ignore-all lint/suspicious/noArrayIndexKey: the pieces of a paragraph have no identity but their place.
import { ChevronDown, ChevronUp } from "lucide-react";
import { useRef, useState } from "react";
import type { Panel } from "../api/shapes.js";
import { useWords } from "../words/language.js";

type Paragraphs = Extract<Panel, { kind: "redline" }>["paragraphs"];

interface Stretch {
  from: number;
  changed: boolean;
  paragraphs: Paragraphs;
}

/** Where the server has left paragraphs out. */
const isElided = (pieces: Paragraphs[number]): boolean => pieces.length === 1 && pieces[0]?.text === "⋯";

function stretchesOf(paragraphs: Paragraphs): Stretch[] {
  const stretches: Stretch[] = [];
  for (const [from, paragraph] of paragraphs.entries()) {
    const [last, changed] = [stretches.at(-1), paragraph.some(({ change }) => change)];
    if (last?.changed === changed) last.paragraphs.push(paragraph);
    else stretches.push({ from, changed, paragraphs: [paragraph] });
  }
  return stretches;
}

function Text({ from, changed, paragraphs }: Stretch) {
  const words = useWords();
  return paragraphs.map((pieces, index) => (
    <p key={from + index} className={changed ? "changed" : isElided(pieces) ? "elided" : undefined}>
      {pieces.map(({ text, change }, place) => {
        if (!change) return text;
        const Mark = change === "inserted" ? "ins" : "del";
        return (
          <Mark key={place} title={words.redline[change]}>
            {text}
          </Mark>
        );
      })}
    </p>
  ));
}

/** Long stretches with no change are folded, but for the paragraph before a change, which is often its heading. */
function Unchanged(stretch: Stretch) {
  const words = useWords();
  const [open, setOpen] = useState(false);
  const { paragraphs } = stretch;
  if (open || paragraphs.length < 4 || paragraphs.some(isElided)) return <Text {...stretch} />;
  return (
    <>
      <button type="button" className="gap" onClick={() => setOpen(true)}>
        {words.redline.unchanged(paragraphs.length - 1)}
      </button>
      <Text {...stretch} paragraphs={paragraphs.slice(-1)} />
    </>
  );
}

export function Redline({ paragraphs }: { paragraphs: Paragraphs }) {
  const words = useWords();
  const [whole, setWhole] = useState(false);
  const [sheet, place] = [useRef<HTMLDivElement>(null), useRef(-1)];
  const stretches = stretchesOf(paragraphs);
  const count = stretches.reduce((sum, each) => sum + (each.changed ? each.paragraphs.length : 0), 0);
  const go = (by: number): void => {
    place.current = (Math.max(place.current, -by) + by + count) % count;
    for (const [index, each] of sheet.current?.querySelectorAll(".changed").entries() ?? []) {
      each.toggleAttribute("data-current", index === place.current);
      if (index === place.current) each.scrollIntoView({ block: "center" });
    }
  };
  return (
    <>
      <div className="redline-tools">
        <b>{words.redline.changed(count)}</b>
        {count > 0 && (
          <>
            <label className="check">
              <input type="checkbox" checked={whole} onChange={(event) => setWhole(event.target.checked)} />
              {words.redline.whole}
            </label>
            <button type="button" className="icon" aria-label={words.redline.previous} onClick={() => go(-1)}>
              <ChevronUp />
            </button>
            <button type="button" className="icon" aria-label={words.redline.next} onClick={() => go(1)}>
              <ChevronDown />
            </button>
          </>
        )}
      </div>
      <div className="redline" ref={sheet}>
        {stretches.map((each) =>
          each.changed || whole ? <Text key={each.from} {...each} /> : <Unchanged key={each.from} {...each} />,
        )}
      </div>
    </>
  );
}
