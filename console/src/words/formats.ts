const LONG_SPANS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const SPANS = [...LONG_SPANS, ["second", 1000], ["millisecond", 1]] as const;

export type Formats = ReturnType<typeof formatsFor>;

export function formatsFor(locale: string, justNow: string) {
  const dated = (options: Intl.DateTimeFormatOptions) => {
    const { format } = new Intl.DateTimeFormat(locale, { hourCycle: "h23", ...options });
    return (at: number): string => format(at);
  };
  const counted = (options: Intl.NumberFormatOptions) => {
    const { format } = new Intl.NumberFormat(locale, options);
    return (value: number): string => format(value);
  };
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto", style: "short" });
  const spans = SPANS.map(([unit, ms]) => ({
    ms,
    format: counted({ style: "unit", unit, unitDisplay: "short", maximumFractionDigits: ms > 1 ? 1 : 0 }),
  }));
  const [number, small, cents] = [
    counted({ maximumFractionDigits: 1 }),
    counted({ maximumSignificantDigits: 3 }),
    counted({ minimumFractionDigits: 2, maximumFractionDigits: 2 }),
  ];
  return {
    number,
    compact: counted({ notation: "compact" }),
    percent: counted({ style: "percent" }),
    share: counted({ style: "percent", maximumSignificantDigits: 3 }),
    /** Rounded down, so that a share just short of its target does not show as equal to it. */
    exactShare: (share: number): string => `${Math.floor(share * 1e5 + 1e-6) / 1000}%`,
    figure: counted({ maximumSignificantDigits: 4 }),
    moment: dated({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
    exact: dated({ dateStyle: "medium", timeStyle: "medium" }),
    day: dated({ month: "short", day: "numeric" }),
    minute: dated({ hour: "2-digit", minute: "2-digit" }),
    second: dated({ hour: "2-digit", minute: "2-digit", second: "2-digit" }),
    usd: (usd: number): string => `$${usd !== 0 && Math.abs(usd) < 0.1 ? small(usd) : cents(usd)}`,
    bytes: (bytes: number): string =>
      bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${number(bytes / 1e3)} kB` : `${number(bytes / 1e6)} MB`,
    span(ms: number): string {
      const span = spans.find((each) => ms >= each.ms || each.ms === 1) as (typeof spans)[number];
      return span.format(ms / span.ms);
    },
    ago(at: number, now: number): string {
      const [unit, ms] = LONG_SPANS.find(([, each]) => Math.abs(at - now) >= each) ?? ["second", 0];
      return ms === 0 ? justNow : relative.format(Math.trunc((at - now) / ms), unit);
    },
  };
}
