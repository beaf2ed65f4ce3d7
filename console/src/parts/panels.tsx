// biome-ignore-all lint/suspicious/noArrayIndexKey: panels, rows and cells have no identity but their place.
import type { Panel } from "../api/shapes.js";
import { useWords } from "../words/language.js";
import { LongText } from "./data.js";
import { Redline } from "./redline.js";

type Of<Kind> = Extract<Panel, { kind: Kind }>;

export function Fields({ fields }: Pick<Of<"fields">, "fields">) {
  return (
    <dl className="fields">
      {fields.map(({ label, value, strong }, index) => (
        <div key={index} className={strong ? "strong" : undefined}>
          <dt>{label}</dt>
          <dd className="lines">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Table({ columns, rows }: Of<"table">) {
  return (
    <table className="grid stacks">
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={index}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {row.map((cell, place) => (
              <td key={place} className={cell.length > 24 ? "lines" : "short"} data-label={columns[place]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Panels({ panels }: { panels: Panel[] }) {
  const words = useWords();
  return panels.map((panel, index) => (
    <section key={index} className={`card panel-${panel.kind}`}>
      <h2>{panel.title}</h2>
      {panel.kind === "fields" && (
        <div className="body">
          <Fields fields={panel.fields} />
        </div>
      )}
      {panel.kind === "text" && (
        <p className="body lines">
          <LongText text={panel.text} />
        </p>
      )}
      {panel.kind === "table" && <Table {...panel} />}
      {panel.kind === "redline" && <Redline paragraphs={panel.paragraphs} />}
      {"more" in panel && panel.more > 0 && <p className="body muted">{words.common.leftOut(panel.more)}</p>}
    </section>
  ));
}
