import { createParser } from "eventsource-parser";
import { ApiError, get, path, send } from "./client.js";
import type { Event, Events } from "./shapes.js";

export interface Follower {
  take(events: Event[]): void;
  state(state: "live" | "ended" | Error): void;
}

const AGAIN_MS = 1000;
/** A run that has ended may be reopened or retried. */
const ENDED_MS = 3000;
/** Three of the server's heartbeats. */
const SILENCE_MS = 45_000;

/** Reads one stream to its end, and gives whether the run has ended. */
async function listen(run: string, after: number, follower: Follower, over: AbortController): Promise<boolean> {
  const silence = (): number => window.setTimeout(() => over.abort(), SILENCE_MS);
  let timer = silence();
  try {
    const init = { headers: { "last-event-id": String(after) }, signal: over.signal };
    const { body, status } = await send(path(["runs", run, "follow"], { brief: true }), init);
    if (status === 204 || !body) return true;
    follower.state("live");
    let ended = false;
    const batch: Event[] = [];
    const parser = createParser({
      onEvent({ event, data }) {
        if (event === "end") ended = true;
        else batch.push(JSON.parse(data));
      },
    });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(timer);
      timer = silence();
      parser.feed(read.value);
      if (batch.length > 0) follower.take(batch.splice(0));
    }
    return ended;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Gives a run's events, each once and in order, until the returned function is called. A hidden tab lets go of its
 * stream, since a browser has only six connections to a server.
 */
export function follow(run: string, follower: Follower): () => void {
  let [last, stopped, caughtUp, stream] = [0, false, false, new AbortController()];
  const take = (events: Event[]): void => {
    last = events.at(-1)?.seq ?? last;
    if (!stopped) follower.take(events);
  };
  const once = async (): Promise<boolean> => {
    while (!caughtUp && !stopped) {
      const page = await get<Events>(path(["runs", run, "events"], { after: last, limit: 5000, brief: true }));
      take(page.events);
      caughtUp = page.next === null;
    }
    stream = new AbortController();
    return !stopped && !document.hidden && listen(run, last, { ...follower, take }, stream);
  };
  const letGo = (): void => stream.abort();
  document.addEventListener("visibilitychange", letGo);
  void (async () => {
    while (!stopped) {
      const ended = await once().catch((error) => {
        if (!stream.signal.aborted) follower.state(error instanceof ApiError ? error : new ApiError("OFFLINE"));
        return false;
      });
      if (ended) follower.state("ended");
      await new Promise((resume) => setTimeout(resume, ended ? ENDED_MS : AGAIN_MS));
    }
  })();
  return () => {
    stopped = true;
    letGo();
    document.removeEventListener("visibilitychange", letGo);
  };
}
