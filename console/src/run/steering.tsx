import { useState } from "react";
import { newKey, path, post } from "../api/client.js";
import { useMay } from "../api/session.js";
import { hasEnded, type RunDetail } from "../api/shapes.js";
import { useJsonInput } from "../form/json-input.js";
import { Confirm } from "../parts/confirm.js";
import { useWords, type Wording } from "../words/language.js";

type Action = keyof Wording["run"]["steer"];

function actionsFor({ status, requests, undone, pruned }: RunDetail): Action[] {
  const isOver = hasEnded(status);
  const possible: Record<Action, boolean> = {
    retry: status === "failed" ? !undone && !pruned : requests.some(({ retry }) => retry),
    // A signal may reopen a run that is done.
    signal: !isOver || status === "done",
    cancel: !isOver,
    rollback: !pruned,
  };
  return (Object.keys(possible) as Action[]).filter((action) => possible[action]);
}

function Steer({ run, action, onClose }: { run: RunDetail; action: Action; onClose(): void }) {
  const words = useWords();
  const [verb = "", consequence] = words.run.steer[action];
  const [text, setText] = useState("");
  const [key] = useState(newKey);
  const json = useJsonInput(words.run.signalValue, false);
  const isSignal = action === "signal";
  const act = async (): Promise<unknown> => {
    const url = path(["runs", run.id, action]);
    if (!isSignal) return post(url, { note: text.trim() || undefined });
    const given = json.take();
    return given ? post(url, { name: text.trim(), value: given.value }, { "idempotency-key": key }) : false;
  };
  return (
    <Confirm
      verb={verb}
      subject={run.id}
      grave={action === "cancel" || action === "rollback"}
      act={act}
      onClose={onClose}
    >
      <p>{consequence}</p>
      <label className="field">
        <span className="label">
          {isSignal ? words.run.signalName : words.common.note} {!isSignal && <small>{words.common.optional}</small>}
        </span>
        <input required={isSignal} maxLength={4000} value={text} onChange={({ target }) => setText(target.value)} />
      </label>
      {isSignal && json.input}
    </Confirm>
  );
}

export function Steering({ run }: { run: RunDetail }) {
  const [words, mayRetry, isAdmin] = [useWords(), useMay("approver"), useMay("admin")];
  const [asked, setAsked] = useState<Action>();
  const allowed = actionsFor(run).filter((action) => (action === "retry" ? mayRetry : isAdmin));
  return (
    <div className="row steering">
      {!isAdmin && <small>{mayRetry ? words.run.adminsOnly : words.run.viewOnly}</small>}
      {allowed.map((action) => (
        <button key={action} type="button" onClick={() => setAsked(action)}>
          {words.run.steer[action][0]}
        </button>
      ))}
      {asked && <Steer run={run} action={asked} onClose={() => setAsked(undefined)} />}
    </div>
  );
}
