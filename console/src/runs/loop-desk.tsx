import { useState } from "react";
import { linkTo } from "../address.js";
import { newKey, path, post } from "../api/client.js";
import { useRead } from "../api/queries.js";
import { useMay } from "../api/session.js";
import type { Loop, LoopFiles, Started } from "../api/shapes.js";
import { useJsonInput } from "../form/json-input.js";
import { Confirm } from "../parts/confirm.js";
import { Fold, Json, Some } from "../parts/data.js";
import { FileButton } from "../parts/downloads.js";
import { Ago } from "../parts/labels.js";
import { Fields } from "../parts/panels.js";
import { Notice } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { DropZone } from "./drop-zone.js";

function StartFromJson({ loop, onClose }: { loop: Loop; onClose(): void }) {
  const words = useWords();
  const json = useJsonInput(words.runs.input, false);
  // If the reply is lost, a second press finds the same run.
  const [key] = useState(newKey);
  const start = async (): Promise<boolean> => {
    const input = json.take();
    if (!input) return false;
    const { id } = await post<Started>(
      path(["runs"]),
      { task: loop.name, input: input.value },
      { "idempotency-key": key },
    );
    location.hash = linkTo("runs", id);
    return true;
  };
  return (
    <Confirm verb={words.runs.start} subject={loop.name} act={start} onClose={onClose}>
      {json.input}
      {loop.input !== undefined && (
        <Fold title={words.runs.schema} className="aside">
          <Json value={loop.input} />
        </Fold>
      )}
    </Confirm>
  );
}

function Report({ at, totals, notes, errors }: NonNullable<Loop["report"]>) {
  const words = useWords();
  return (
    <div className="part">
      <h3>
        {words.runs.report} <Ago at={at} />
      </h3>
      <Fields fields={totals} />
      {errors.length > 0 && (
        <Notice tone="warn">
          <p className="lines">{errors.join("\n")}</p>
        </Notice>
      )}
      {notes.length > 0 && (
        <Fold title={`${words.runs.notes} (${notes.length})`} className="aside">
          <p className="lines notes">{notes.join("\n")}</p>
        </Fold>
      )}
    </div>
  );
}

function Files({ loop, files }: { loop: string; files: LoopFiles["files"] }) {
  const words = useWords();
  if (files.length === 0) return null;
  return (
    <div className="part">
      <h3>{words.runs.files}</h3>
      <Some of={files} first={6}>
        {(shown) => (
          <ul className="files">
            {shown.map(({ name, modifiedAt }) => (
              <FileButton
                key={name}
                url={path(["loops", loop, "outputs", name])}
                name={name}
                remark={words.show.moment(modifiedAt)}
              />
            ))}
          </ul>
        )}
      </Some>
    </div>
  );
}

/** Where a loop's totals and files are fetched. */
export function LoopResults({ loop: { name, report } }: { loop: Loop }) {
  const words = useWords();
  const files = useRead<LoopFiles>(path(["loops", name, "outputs"])).data?.files ?? [];
  const hasReport = report && report.totals.length + report.notes.length + report.errors.length > 0;
  if (!hasReport && files.length === 0) return null;
  return (
    <section className="card desk" aria-label={words.runs.resultsOf(name)}>
      <div className="part">
        <h2>{words.runs.resultsOf(name)}</h2>
      </div>
      {hasReport && <Report {...report} />}
      <Files loop={name} files={files} />
    </section>
  );
}

/** Where a loop is given work. */
export function LoopDesk({ loop }: { loop: Loop }) {
  const [words, mayUpload, mayStart] = [useWords(), useMay("approver"), useMay("admin")];
  const [starting, setStarting] = useState(false);
  return (
    <section className="card desk" aria-label={loop.name}>
      <div className="part">
        <div className="row">
          <h2>{loop.name}</h2>
          {mayStart && (
            <button type="button" className="link" onClick={() => setStarting(true)}>
              {words.runs.fromJson}
            </button>
          )}
        </div>
        {loop.description && <p className="hint">{loop.description}</p>}
        {loop.takesFiles && (mayUpload ? <DropZone loop={loop} /> : <Notice>{words.runs.mayNotUpload}</Notice>)}
      </div>
      {starting && <StartFromJson loop={loop} onClose={() => setStarting(false)} />}
    </section>
  );
}
