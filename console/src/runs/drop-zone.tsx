// biome-ignore-all lint/suspicious/noArrayIndexKey: two files or problems may read the same.
import { Upload } from "lucide-react";
import { type DragEvent, useState } from "react";
import { linkTo } from "../address.js";
import { bodyOf, path, send } from "../api/client.js";
import { queries } from "../api/queries.js";
import type { Loop, Taken } from "../api/shapes.js";
import { Some } from "../parts/data.js";
import { Notice, Problem } from "../parts/states.js";
import { useWords } from "../words/language.js";

interface Sent {
  name: string;
  result?: Taken | Error | "wrongKind";
}

async function upload({ name, extensions }: Loop, file: File): Promise<Sent["result"]> {
  if (extensions && !extensions.some((each) => file.name.toLowerCase().endsWith(each.toLowerCase())))
    return "wrongKind";
  const init = { method: "POST", body: file, headers: { "content-type": "application/octet-stream" } };
  return send(path(["loops", name, "files"], { name: file.name }), init)
    .then(bodyOf<Taken>)
    .catch((error: Error) => error);
}

function Receipt({ name, result }: Sent) {
  const words = useWords();
  if (!result) return <Notice>{words.runs.sending(name)}</Notice>;
  if (result === "wrongKind") return <Notice tone="bad">{words.common.pair(name, words.runs.wrongKind)}</Notice>;
  if (result instanceof Error) return <Problem error={result} about={name} />;
  const { runs, problems } = result;
  const counts = Object.entries(words.runs.taken).flatMap(([as, say]) => {
    const count = runs.filter((run) => run.as === as).length;
    return count > 0 ? [say(count)] : [];
  });
  return (
    <Notice tone={problems.length > 0 || runs.length === 0 ? "warn" : "good"}>
      <b>{runs.length === 1 ? <a href={linkTo("runs", runs[0]?.id)}>{name}</a> : name}</b>
      <p>{counts.join(" · ") || (problems.length === 0 && words.runs.nothingIn)}</p>
      {problems.length > 0 && <p>{words.runs.problems(problems.length)}</p>}
      <Some of={problems} first={5}>
        {(shown) =>
          shown.map(({ row, message }, index) => (
            <p key={index} className="row-problem">
              {row !== undefined && <b>{words.runs.row(row)}</b>} {message}
            </p>
          ))
        }
      </Some>
    </Notice>
  );
}

/** Each file goes by itself, so that a bad one spoils no other. */
export function DropZone({ loop }: { loop: Loop }) {
  const words = useWords();
  const [sent, setSent] = useState<Sent[]>([]);
  const [over, setOver] = useState(false);
  const take = async (files: File[]): Promise<void> => {
    const entries: Sent[] = files.map(({ name }) => ({ name }));
    setSent((earlier) => [...earlier.filter(({ result }) => !result), ...entries]);
    for (const [index, file] of files.entries()) {
      const result = await upload(loop, file);
      setSent((all) => all.map((each) => (each === entries[index] ? { ...each, result } : each)));
    }
    await queries.invalidateQueries();
  };
  const drop = (event: DragEvent): void => {
    setOver(false);
    void take([...event.dataTransfer.files]);
  };
  return (
    <>
      <label
        className={over ? "drop over" : "drop"}
        onDragOver={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={drop}
      >
        <Upload />
        <span>
          {words.runs.drop} <u>{words.runs.pick}</u>
        </span>
        <small>{loop.extensions?.join(" ")}</small>
        <input
          type="file"
          multiple
          className="unseen"
          aria-label={words.runs.pickFor(loop.name)}
          accept={loop.extensions?.join(",")}
          onChange={({ target }) => {
            void take([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </label>
      <div className="receipts stack" role="status">
        {sent.map((each, index) => (
          <Receipt key={index} {...each} />
        ))}
      </div>
    </>
  );
}
