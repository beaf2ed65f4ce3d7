import {
  Bot,
  CircleDot,
  Clock,
  CornerDownRight,
  Flag,
  Layers,
  type LucideIcon,
  Radio,
  Repeat,
  Scale,
  Sparkles,
  Undo2,
  UserRound,
  Workflow,
  Wrench,
} from "lucide-react";
import { memo } from "react";
import { own } from "../api/shapes.js";
import { Badge } from "../parts/labels.js";
import { useLanguage, useWords } from "../words/language.js";
import { describe } from "./describe.js";
import type { Entry } from "./entries.js";

/** By a step's kind, or the first word of an event's type. */
const ICONS: Record<string, LucideIcon> = {
  task: Layers,
  agent: Bot,
  loop: Repeat,
  graph: Workflow,
  transition: CornerDownRight,
  tool: Wrench,
  model: Sparkles,
  verdict: Scale,
  sleep: Clock,
  waitFor: Clock,
  ask: UserRound,
  undo: Undo2,
  run: Flag,
  request: UserRound,
  signal: Radio,
  attempt: CornerDownRight,
};

/** `revision` changes whenever the entry has, since an entry is changed in place. */
export const EntryRow = memo(function EntryRow({ entry }: { entry: Entry; revision: string }) {
  const words = useWords();
  const { first, kind, depth, ended, tokens, microUsd } = entry;
  const { title, text, tone, badge } = describe(entry, words, useLanguage());
  const Icon = own(ICONS, kind ?? first.type.split(".")[0] ?? "") ?? CircleDot;
  return (
    <>
      <time>{words.show.second(first.at)}</time>
      <span className="indent" style={{ width: Math.min(depth, 6) * 16 }} />
      <span className={`glyph ${tone} ${kind ?? "event"}`} title={own(words.timeline.kind, kind ?? "")}>
        <Icon />
      </span>
      <b>{title}</b>
      {badge && <Badge tone={tone}>{badge}</Badge>}
      <span className="gist">{text}</span>
      {tokens > 0 && <span className="tokens">{words.timeline.tokens(words.show.compact(tokens))}</span>}
      {microUsd > 0 && <span className="cost">{words.show.usd(microUsd / 1e6)}</span>}
      <span className="took">{ended?.ms ? words.show.span(ended.ms) : ""}</span>
    </>
  );
});
