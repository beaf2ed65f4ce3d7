import { Notice } from "../parts/states.js";
import { useWords } from "../words/language.js";
import type { Entry } from "./entries.js";

/** Says where a switch had the run handled in another way than it is configured to be. */
export function Switched({ entries }: { entries: readonly Entry[] }) {
  const { switches } = useWords();
  const lines = entries.flatMap(({ first }) =>
    first.type === "switch.applied" && !first.probe && (first.to === "fallback" || first.to === "rules-only")
      ? [switches.applied(first), first.by, first.why].filter(Boolean).join(" · ")
      : [],
  );
  return [...new Set(lines)].slice(0, 5).map((line) => <Notice key={line}>{line}</Notice>);
}
