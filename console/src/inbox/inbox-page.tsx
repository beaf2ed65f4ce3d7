import { CircleCheck, Inbox } from "lucide-react";
import { useEffect } from "react";
import { linkTo, presentAddress, replaceAddress, useAddress } from "../address.js";
import { path } from "../api/client.js";
import { usePages, useRead } from "../api/queries.js";
import type { Request, RequestDetail, Requests } from "../api/shapes.js";
import { Ago, gistOf, partsOf, reasonIn } from "../parts/labels.js";
import { LoopFilter } from "../parts/loop-filter.js";
import { Empty, Loaded, More } from "../parts/states.js";
import { useWords } from "../words/language.js";
import { RequestView } from "./request-view.js";

const SIDE_BY_SIDE = "(min-width: 861px)";

const reveal = (link: HTMLElement | null): void => void link?.scrollIntoView({ block: "nearest" });

function Listed({ request, href, current }: { request: Request; href: string; current: boolean }) {
  const words = useWords();
  const { loop, item } = partsOf(request.run);
  return (
    <li>
      <a href={href} aria-current={current || undefined} ref={current ? reveal : undefined}>
        <b>{item}</b>
        <Ago at={request.openedAt} />
        <span className="summary">{gistOf(request)}</span>
        <span className="meta">
          <span
            className={`why ${request.priority === "high" ? "bad" : request.kind === "approval" ? "busy" : "warn"}`}
          >
            {reasonIn(words, request.reason)}
          </span>
          {request.priority !== "normal" && <span>{words.priority[request.priority]}</span>}
          {loop && <span>{loop}</span>}
        </span>
      </a>
    </li>
  );
}

function Opened({ id, ...links }: { id: string; next: string | undefined; list: string }) {
  const query = useRead<RequestDetail>(path(["requests", id]));
  return <Loaded query={query}>{(request) => <RequestView request={request} {...links} />}</Loaded>;
}

export function InboxPage({ id }: { id: string | undefined }) {
  const words = useWords();
  const loop = useAddress().query.get("loop") ?? "";
  const pages = usePages<Requests>(["requests"], { task: loop });
  const requests = pages.data?.pages.flatMap((page) => page.requests) ?? [];
  const link = (request?: string): string => linkTo("inbox", request, { loop });
  const other = requests.find((request) => request.id !== id);
  const next = other && link(other.id);
  // The first request is opened through the address, so that no later list can put another in its place.
  useEffect(() => {
    const present = presentAddress();
    const isBare = id === undefined && present.page === "inbox" && present.id === undefined;
    if (isBare && next && !pages.isFetching && matchMedia(SIDE_BY_SIDE).matches) replaceAddress(next);
  }, [id, next, pages.isFetching]);
  const Heading = id === undefined ? "h1" : "h2";
  return (
    <div className={id === undefined ? "inbox" : "inbox opened"}>
      <section className="queue" aria-label={words.pages.inbox}>
        <header className="row">
          <Heading>{words.pages.inbox}</Heading>
          <LoopFilter
            value={loop}
            onChange={(chosen) => replaceAddress(linkTo("inbox", undefined, { loop: chosen }))}
          />
        </header>
        <Loaded query={pages}>
          {() =>
            requests.length === 0 ? (
              <Empty title={words.inbox.none} icon={CircleCheck}>
                {words.inbox.noneHint}
              </Empty>
            ) : (
              <ul>
                {requests.map((request) => (
                  <Listed key={request.id} request={request} href={link(request.id)} current={request.id === id} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <More query={pages} />
      </section>
      <div className="reading">
        {id !== undefined && <Opened key={id} id={id} next={next} list={link()} />}
        {id === undefined && requests.length > 0 && <Empty title={words.inbox.choose} icon={Inbox} />}
      </div>
    </div>
  );
}
