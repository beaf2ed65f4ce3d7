import { linkTo } from "../address.js";
import { useSwitches } from "../api/queries.js";
import { useWords } from "../words/language.js";
import { Notice } from "./states.js";

/** Says why runs do not move: of one loop, or of any. */
export function Pauses({ loop }: { loop: string }) {
  const { switches: words } = useWords();
  const switches = useSwitches().data?.switches ?? [];
  return switches
    .filter(({ to, target }) => to === "paused" && (!loop || loop === target))
    .map(({ target, person, supervisor }) => (
      <Notice key={target} tone="warn">
        <p>{words.paused(target)}</p>
        <p>
          {[person?.by ?? words.supervisor, (person ?? supervisor)?.why].filter(Boolean).join(" · ")}{" "}
          <a href={linkTo("overview")}>{words.see}</a>
        </p>
      </Notice>
    ));
}
