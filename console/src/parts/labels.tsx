import { useEffect, useState } from "react";
import { own, type Run } from "../api/shapes.js";
import { useWords, type Wording } from "../words/language.js";

export type Tone = "plain" | "busy" | "good" | "warn" | "bad";

export const TONES: Record<Run["status"], Tone> = {
  queued: "plain",
  running: "busy",
  waiting: "busy",
  escalated: "warn",
  done: "good",
  rejected: "plain",
  cancelled: "plain",
  failed: "bad",
};

export const reasonIn = (words: Wording, reason: string): string => own(words.reason, reason) ?? reason;

/** The reason of a run, unless it only repeats the status. "Needs approval" is not so once that was refused. */
export function whyOf(words: Wording, { status, reason }: Pick<Run, "status" | "reason">): string {
  if (!reason || reason === status || (status === "rejected" && reason === "approval")) return "";
  // The reason of a failure is an error's code, which the run's page shows with its message.
  return status === "failed" ? (own(words.reason, reason) ?? "") : reasonIn(words, reason);
}

/** A run's id begins with its loop, and may end with a hash of its content. */
export function partsOf(run: string): { loop: string; item: string; hash: string } {
  const [, loop = "", item = run, hash = ""] = /^(?:([^/]+)\/)?(.+?)(@[0-9a-f]{8,})?$/s.exec(run) ?? [];
  return { loop, item, hash };
}

/** A request's summary, less the item's name where it would only repeat the heading above. */
export function gistOf({ run, summary }: { run: string; summary: string }): string {
  const { item } = partsOf(run);
  const lead = [`${item}: `, `${item}：`].find((each) => summary.startsWith(each));
  const rest = summary.slice(lead?.length);
  return /^[a-z]/.test(rest) ? summary : rest;
}

export function Badge({ tone, children }: { tone: Tone; children: string }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Status({ status }: { status: Run["status"] }) {
  return <Badge tone={TONES[status]}>{useWords().status[status]}</Badge>;
}

export function Ago({ at }: { at: number }) {
  const { show } = useWords();
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 20_000);
    return () => clearInterval(timer);
  }, []);
  return <time title={show.exact(at)}>{show.ago(at, Date.now())}</time>;
}
