import { useEffect, useState } from "react";
import { path } from "../api/client.js";
import { follow } from "../api/follow.js";
import { queries } from "../api/queries.js";
import { Entries, type Entry } from "./entries.js";

export interface Followed {
  /** Undefined until the first have arrived. */
  entries: Entry[] | undefined;
  state: "live" | "ended" | Error | undefined;
}

const REDRAW_MS = 100;

export function useEntries(run: string): Followed {
  const [entries, setEntries] = useState<Followed["entries"]>();
  const [state, setState] = useState<Followed["state"]>();
  useEffect(() => {
    const growing = new Entries();
    let [timer, stale]: [number | undefined, boolean] = [undefined, false];
    const redraw = (): void => {
      timer = undefined;
      setEntries([...growing.all]);
      if (stale) void queries.invalidateQueries({ queryKey: [path(["runs", run])] }, { cancelRefetch: false });
      stale = false;
    };
    const stop = follow(run, {
      state: setState,
      take(events) {
        const isFirst = growing.all.length === 0;
        for (const event of events) growing.add(event);
        stale ||= !isFirst && events.some(({ type }) => /^(run|request)\./.test(type));
        timer ??= window.setTimeout(redraw, isFirst ? 0 : REDRAW_MS);
      },
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [run]);
  return { entries, state };
}
