import { ArrowDown, ArrowLeft, ArrowRight, CircleCheck, CircleSlash } from "lucide-react";
import { useEffect, useRef } from "react";
import { linkTo } from "../address.js";
import { path, post } from "../api/client.js";
import { queries, useAction } from "../api/queries.js";
import { own, type RequestDetail } from "../api/shapes.js";
import { DataCard } from "../parts/data.js";
import { Outputs } from "../parts/downloads.js";
import { Ago, Badge, gistOf, partsOf, reasonIn } from "../parts/labels.js";
import { Panels } from "../parts/panels.js";
import { useWords } from "../words/language.js";
import { type Decided, Decision } from "./decision.js";
import { useDraft } from "./draft.js";

/** The page stays on a request that is settled. Going on to the next is a step of its own, so none is decided unseen. */
function Outcome({ request, mine, next }: { request: RequestDetail; mine: boolean; next: string | undefined }) {
  const words = useWords();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (mine) heading.current?.focus();
  }, [mine]);
  const { answer, why } = request;
  const Icon = answer && answer.decision !== "reject" ? CircleCheck : CircleSlash;
  return (
    <section className="card outcome" role="status">
      <Icon className={Icon === CircleCheck ? "good" : undefined} />
      <h2 ref={heading} tabIndex={-1}>
        {answer ? (own(words.inbox.decided, answer.decision)?.(answer.by) ?? answer.by) : words.inbox.withdrawn}
      </h2>
      <p className="muted">{answer ? words.show.exact(answer.at) : why}</p>
      {answer?.note && <p className="lines">{answer.note}</p>}
      {next && (
        <a className="button primary" href={next}>
          {words.inbox.next} <ArrowRight />
        </a>
      )}
    </section>
  );
}

function Heading({ request, list, toDecision }: { request: RequestDetail; list: string; toDecision(): void }) {
  const [words, heading] = [useWords(), useRef<HTMLHeadingElement>(null)];
  const [{ run }, isOpen] = [request, request.status === "open"];
  useEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);
  return (
    <header>
      <a className="back narrow-only" href={list}>
        <ArrowLeft /> {words.pages.inbox}
      </a>
      <div className="row">
        <h1 ref={heading} tabIndex={-1}>
          {partsOf(run).item}
        </h1>
        {isOpen && (
          <Badge tone={request.kind === "approval" ? "busy" : "warn"}>{reasonIn(words, request.reason)}</Badge>
        )}
        {isOpen && request.priority === "high" && <Badge tone="bad">{words.priority.high}</Badge>}
      </div>
      <p className="summary lines">{gistOf(request)}</p>
      <p className="meta">
        <span>{request.task}</span>
        <Ago at={request.openedAt} />
        <a href={linkTo("runs", run)}>{words.inbox.openRun}</a>
        {isOpen && request.panels.length > 0 && (
          <button type="button" className="jump" onClick={toDecision}>
            {words.inbox.decision} <ArrowDown />
          </button>
        )}
      </p>
    </header>
  );
}

export function RequestView(props: { request: RequestDetail; next: string | undefined; list: string }) {
  const { request, next, list } = props;
  const { id, run, panels, data } = request;
  const words = useWords();
  const [draft, change] = useDraft(id);
  const deciding = useRef<HTMLDivElement>(null);
  const sending = useAction(async ({ route, body }: Decided) => {
    await post(path(["requests", id, route]), body);
    await queries.refetchQueries({ queryKey: [path(["requests", id])] });
    change(null);
  });
  const isOpen = request.status === "open";
  const toDecision = (): void => {
    deciding.current?.scrollIntoView();
    deciding.current?.focus({ preventScroll: true });
  };
  const isUnsent = !sending.isPending && (sending.isError || draft.note !== "" || Object.keys(draft.texts).length > 0);
  return (
    <article className="request">
      <Heading request={request} list={list} toDecision={toDecision} />
      <div className="evidence panels">
        <Panels panels={panels} />
        {data !== undefined && data !== null && (
          <DataCard title={words.inbox.data} value={data} folded={panels.length > 0} />
        )}
      </div>
      <div className="deciding stack" ref={deciding} tabIndex={-1}>
        {!isOpen && <Outcome request={request} mine={sending.isSuccess} next={next} />}
        {(isOpen || isUnsent) && <Decision request={request} draft={draft} change={change} sending={sending} />}
        <Outputs run={run} outputs={request.outputs} />
      </div>
    </article>
  );
}
