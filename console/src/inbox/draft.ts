import { useState } from "react";
import type { Texts } from "../form/fields.js";

/** A decision that is not yet sent. */
export interface Draft {
  choice?: string;
  texts: Texts;
  note: string;
  stop: boolean;
  asJson: boolean;
}

const BLANK: Draft = { texts: {}, note: "", stop: false, asJson: false };
const KEPT = 200;
const drafts = new Map<string, Draft>();

export const forgetDrafts = (): void => drafts.clear();

/** It outlives a look at another page, but is never written to disk. */
export function useDraft(request: string): [Draft, (change: Partial<Draft> | null) => void] {
  const [draft, setDraft] = useState(drafts.get(request) ?? BLANK);
  const change = (some: Partial<Draft> | null): void => {
    const next = some ? { ...(drafts.get(request) ?? draft), ...some } : BLANK;
    drafts.delete(request);
    drafts.set(request, next);
    if (drafts.size > KEPT) drafts.delete(drafts.keys().next().value as string);
    setDraft(next);
  };
  return [draft, change];
}
