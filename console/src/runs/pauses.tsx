import { linkTo } from "../address.js";
import { path } from "../api/client.js";
import { useRead } from "../api/queries.js";
import type { Switch } from "../api/shapes.js";
import { Notice } from "../parts/states.js";
import { useWords } from "../words/language.js";

/** Says why runs stay queued: of one loop, or of any. */
export function Pauses({ loop }: { loop: string }) {
  const { switches: words } = useWords();
  const switches = useRead<{ switches: Switch[] }>(path(["switches"])).data?.switches ?? [];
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
