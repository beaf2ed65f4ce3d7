import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { download, path } from "../api/client.js";
import type { Output } from "../api/shapes.js";
import { useWords } from "../words/language.js";
import { Problem } from "./states.js";

export function FileButton(props: { url: string; name: string; label?: string; remark?: string }) {
  const { url, name, label = name, remark } = props;
  const saving = useMutation({ mutationFn: () => download(url, name) });
  return (
    <li>
      <button
        type="button"
        className="file"
        aria-busy={saving.isPending}
        onClick={() => saving.isPending || saving.mutate()}
      >
        <Download />
        <span>{label}</span>
        {remark && <small>{remark}</small>}
      </button>
      <Problem error={saving.error} />
    </li>
  );
}

export function Outputs({ run, outputs, exportable }: { run: string; outputs: Output[]; exportable?: boolean }) {
  const words = useWords();
  if (outputs.length === 0 && !exportable) return null;
  return (
    <section className="card">
      <h2>{words.common.downloads}</h2>
      <ul className="files">
        {outputs.map(({ name, label }) => (
          <FileButton
            key={name}
            url={path(["runs", run, "outputs", name])}
            name={name}
            label={label}
            remark={label && /\.(\w+)$/.exec(name)?.[1]?.toUpperCase()}
          />
        ))}
        {exportable && (
          <FileButton
            url={path(["runs", run, "export"])}
            name={`${run.replaceAll("/", "-")}.run.json`}
            label={words.run.exported}
            remark="JSON"
          />
        )}
      </ul>
    </section>
  );
}
