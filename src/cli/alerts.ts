import type { Runtime } from "../runtime/runtime.js";
import { type Decision, decisions, isSupervised, alerts as openAlerts } from "../supervisor/history.js";
import type { Config } from "./config.js";
import { oneLine, print, printJson, quoted, table, timeOf } from "./terminal.js";
import { countIn, EXIT } from "./usage.js";

const WORDS = {
  en: {
    open: "Open alerts",
    none: "No alert is open.",
    decisions: "Decisions, newest first",
    unsupervised: "Nothing supervises this store now. serve, worker and run --watch do.",
    actions: { alert: "alert", switch: "switch", probe: "probe", renew: "renew", retry: "retry", over: "over" },
    look: (run: string) => `Look at one with: loopwright show ${run}`,
  },
  zh: {
    open: "未解除的告警",
    none: "没有未解除的告警。",
    decisions: "决定（最新的在前）",
    unsupervised: "目前没有进程在监督此存储。serve、worker 和 run --watch 会进行监督。",
    actions: { alert: "告警", switch: "切换", probe: "试探", renew: "续期", retry: "重试", over: "解除" },
    look: (run: string) => `查看详情：loopwright show ${run}`,
  },
};

const numbered = ({ incident }: Decision): string => (incident === null ? "" : `#${incident}`);

/** A decision as `run --watch` tells of it. */
export const decisionLine = (decision: Decision, { lang }: Config): string =>
  oneLine(`[${`${WORDS[lang].actions[decision.action]} ${numbered(decision)}`.trim()}] ${decision.summary}`);

function describeAlert(alert: Decision, { lang }: Config): string {
  const { failures } = alert.evidence;
  const rows = table(failures.map(({ at, run, step, code }) => ["  ", timeOf(at), run, step, code]));
  const hint = failures[0] && `    ${oneLine(WORDS[lang].look(quoted(failures[0].run)))}`;
  return [`${numbered(alert)}  ${timeOf(alert.at)}  ${oneLine(alert.summary)}`, rows, hint].filter(Boolean).join("\n");
}

/** The open alerts with their failing observations, and the latest decisions. */
export async function alerts(
  runtime: Runtime,
  config: Config,
  flags: { limit?: string; open?: true },
): Promise<number> {
  const [{ lang, json, strict }, limit] = [config, countIn(flags.limit, "--limit") ?? 20];
  const [words, open] = [WORDS[lang], await openAlerts(runtime, { lang })];
  const made = flags.open ? [] : (await decisions(runtime, { limit, lang })).decisions.slice(0, limit);
  if (json)
    for (const decision of flags.open ? open : made)
      printJson({ ...decision, open: open.some(({ incident }) => incident === decision.incident) });
  else {
    const rows = made.map((each) => [timeOf(each.at), numbered(each), words.actions[each.action], each.summary]);
    const parts = [
      open.length > 0 ? [words.open, ...open.map((alert) => describeAlert(alert, config))].join("\n") : words.none,
      rows.length > 0 && `${words.decisions}\n${table(rows)}`,
      !(await isSupervised(runtime)) && words.unsupervised,
    ];
    print(parts.filter(Boolean).join("\n\n"));
  }
  return strict && open.length > 0 ? EXIT.notDone : EXIT.ok;
}
