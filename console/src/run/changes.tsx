import { usePages } from "../api/queries.js";
import { type Change, isRecord, own, type Changes as Page } from "../api/shapes.js";
import { LongText, Some } from "../parts/data.js";
import { Empty, Loaded, More } from "../parts/states.js";
import { useWords } from "../words/language.js";

type Difference = Change["diff"][number];

/** A record that is new as a whole reads better field by field. */
const spread = (difference: Difference): Difference[] =>
  difference.path === "" &&
  difference.before === undefined &&
  isRecord(difference.after) &&
  Object.keys(difference.after).length > 0
    ? Object.entries(difference.after).map(([name, after]) => ({
        path: `/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`,
        after,
      }))
    : [difference];

const fieldAt = (pointer: string): string =>
  pointer.slice(1).replaceAll("/", ".").replaceAll("~1", "/").replaceAll("~0", "~");

function Side({ as: Mark, label, value }: { as: "ins" | "del"; label: string; value: unknown }) {
  return (
    <td data-label={label}>
      {value !== undefined && (
        <Mark>
          <LongText text={JSON.stringify(value)} first={240} />
        </Mark>
      )}
    </td>
  );
}

function Changed({ name, step, at, diff }: Change) {
  const words = useWords();
  const { field, before, after, whole } = words.changes;
  const isNew = diff.every((each) => each.before === undefined);
  return (
    <section className="card change">
      <h2>
        {own(words.changes.names, name) ?? name} <small>{step !== name && step}</small>
        <time>{words.show.exact(at)}</time>
      </h2>
      <Some of={diff.flatMap(spread)} first={8}>
        {(shown) => (
          <table className="grid stacks">
            <thead>
              <tr>
                <th>{field}</th>
                {isNew || <th>{before}</th>}
                <th>{after}</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((each) => (
                <tr key={each.path}>
                  <td data-label={field}>{fieldAt(each.path) || whole}</td>
                  {isNew || <Side as="del" label={before} value={each.before} />}
                  <Side as="ins" label={after} value={each.after} />
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Some>
    </section>
  );
}

export function Changes({ run }: { run: string }) {
  const words = useWords();
  const query = usePages<Page>(["runs", run, "changes"], { limit: 50 });
  return (
    <div className="stack">
      <Loaded query={query}>
        {({ pages }) => {
          const changes = pages.flatMap((page) => page.changes);
          return changes.length === 0 ? (
            <Empty title={words.changes.none} />
          ) : (
            changes.map((change) => <Changed key={change.id} {...change} />)
          );
        }}
      </Loaded>
      <More query={query} />
    </div>
  );
}
