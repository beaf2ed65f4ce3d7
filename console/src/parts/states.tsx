import { CircleAlert, CircleCheck, Info, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import { Component, type ReactNode, useEffect } from "react";
import { ApiError } from "../api/client.js";
import { own } from "../api/shapes.js";
import { useWords } from "../words/language.js";

const ICONS = { plain: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Loopwright`;
  }, [title]);
}

export function Notice({ tone = "plain", children }: { tone?: keyof typeof ICONS; children: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** What went wrong in the reader's language, and under it the server's own words. */
export function Problem({ error, about, retry }: { error?: Error | null; about?: string; retry?: () => void }) {
  const words = useWords();
  if (!error) return null;
  const what = (error instanceof ApiError && own(words.errors, error.code)) || words.otherError;
  const detail =
    about && error.message.startsWith(`${about}: `) ? error.message.slice(about.length + 2) : error.message;
  return (
    <Notice tone="bad">
      <b>{about ? words.common.pair(about, what) : what}</b>
      {detail && <p className="lines">{detail}</p>}
      {retry && (
        <button type="button" onClick={retry}>
          {words.common.tryAgain}
        </button>
      )}
    </Notice>
  );
}

export function Loading() {
  return (
    <p className="loading" role="status">
      {useWords().common.loading}
    </p>
  );
}

export function Empty(props: { title: string; icon?: LucideIcon; children?: ReactNode }) {
  const { title, icon: Icon = SearchX, children } = props;
  return (
    <div className="empty">
      <Icon />
      <b>{title}</b>
      {children && <p>{children}</p>}
    </div>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** What was once read stays on the page when a later reading fails. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <div className="failed">
      <Problem error={query.error} retry={() => query.refetch()} />
    </div>
  );
}

export function More({ query }: { query: { hasNextPage: boolean; fetchNextPage(): unknown } }) {
  const words = useWords();
  if (!query.hasNextPage) return null;
  return (
    <button type="button" className="more" onClick={() => query.fetchNextPage()}>
      {words.common.more}
    </button>
  );
}

function Broken() {
  const words = useWords();
  return (
    <Empty title={words.shell.broken} icon={CircleAlert}>
      <button type="button" onClick={() => location.reload()}>
        {words.shell.reload}
      </button>
    </Empty>
  );
}

/** Above all for a part of the page that can no longer be loaded, since the service was upgraded or is away. */
export class Boundary extends Component<{ children: ReactNode }, { broken: boolean }> {
  override state = { broken: false };

  static getDerivedStateFromError() {
    return { broken: true };
  }

  override render() {
    return this.state.broken ? <Broken /> : this.props.children;
  }
}
