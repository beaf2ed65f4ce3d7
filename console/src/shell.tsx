import { Bell, ChartColumn, Inbox, List, LogOut, MailWarning } from "lucide-react";
import { lazy, Suspense, useContext, useEffect, useRef } from "react";
import { type Address, linkTo, useAddress } from "./address.js";
import { AlertsPage, useAlerts } from "./alerts/alerts-page.js";
import { useWaiting } from "./api/queries.js";
import { Holder, token } from "./api/session.js";
import { DeadLettersPage, useDeadLetterCount } from "./dead-letters/dead-letters-page.js";
import { InboxPage } from "./inbox/inbox-page.js";
import mark from "./mark.svg";
import { Boundary, Empty, Loading, useTitle } from "./parts/states.js";
import { Preferences } from "./preferences.js";
import { RunPage } from "./run/run-page.js";
import { RunsPage } from "./runs/runs-page.js";
import { useWords } from "./words/language.js";

const OverviewPage = lazy(() => import("./overview/overview-page.js"));

const PAGES = [
  ["inbox", Inbox],
  ["runs", List],
  ["overview", ChartColumn],
  ["alerts", Bell],
  ["dead-letters", MailWarning],
] as const;

function Page({ page, id }: Address) {
  const words = useWords();
  if (page === "inbox") return <InboxPage id={id} />;
  if (page === "runs") return id === undefined ? <RunsPage /> : <RunPage key={id} id={id} />;
  if (page === "overview") return <OverviewPage />;
  if (page === "alerts") return <AlertsPage />;
  if (page === "dead-letters") return <DeadLettersPage />;
  return <Empty title={words.shell.noPage} />;
}

function Bar({ page }: { page: string }) {
  const [words, me] = [useWords(), useContext(Holder)];
  const counts: Record<string, string | number | undefined> = {
    inbox: useWaiting().data?.total,
    alerts: useAlerts().data?.alerts.length,
    "dead-letters": useDeadLetterCount(),
  };
  const [current] = PAGES.find(([name]) => name === page) ?? PAGES[0];
  useTitle(`${counts.inbox ? `(${counts.inbox}) ` : ""}${words.pages[current]}`);

  return (
    <header className="bar">
      <span className="brand">
        <img src={mark} alt="" />
        <span>Loopwright</span>
      </span>
      <nav aria-label={words.shell.pages}>
        {PAGES.map(([name, Icon]) => (
          <a key={name} href={linkTo(name)} aria-current={name === page ? "page" : undefined}>
            <Icon />
            {words.pages[name]}
            {counts[name] ? <span className="count">{counts[name]}</span> : null}
          </a>
        ))}
      </nav>
      <span className="holder">
        <b>{me.name}</b> {me.name !== words.role[me.role] && words.role[me.role]}
      </span>
      <Preferences />
      <button
        type="button"
        className="quiet icon"
        aria-label={words.shell.signOut}
        title={words.shell.signOut}
        onClick={() => token.set(null)}
      >
        <LogOut />
      </button>
    </header>
  );
}

export function Shell({ offline }: { offline: boolean }) {
  const [words, address] = [useWords(), useAddress()];
  const main = useRef<HTMLElement>(null);
  const place = address.page === "inbox" ? "inbox" : `${address.page}/${address.id}`;
  const last = useRef(place);
  useEffect(() => {
    if (last.current === place) return;
    last.current = place;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);
  return (
    <>
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        {words.shell.skip}
      </button>
      <Bar page={address.page} />
      <main ref={main} tabIndex={-1}>
        <div role="status" className="offline">
          {offline && <p>{words.shell.offline}</p>}
        </div>
        <Boundary key={place}>
          <Suspense fallback={<Loading />}>
            <Page {...address} />
          </Suspense>
        </Boundary>
      </main>
    </>
  );
}
