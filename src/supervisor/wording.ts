import type { Language } from "../runtime/wording.js";
import type { Move, StoredDecision } from "./shapes.js";

type Both = Record<Language, string>;

const percent = (share = 0): string => `${Number((share * 100).toPrecision(3))}%`;
const tenths = (value = 0): string => String(Math.round(value * 10) / 10);
const dollars = (usd = 0): string => `$${usd.toFixed(2)}`;

function span(ms = 0): Both {
  if (ms < 120_000) return { en: `${tenths(ms / 1000)} s`, zh: `${tenths(ms / 1000)} 秒` };
  const [minutes, hours] = [Math.round(ms / 60_000), tenths(ms / 3_600_000)];
  return minutes < 120 ? { en: `${minutes} min`, zh: `${minutes} 分钟` } : { en: `${hours} h`, zh: `${hours} 小时` };
}

function topicOf({ topic: { kind, name }, loops, rule }: StoredDecision): Both {
  if (kind === "all") return rule === "memory" ? { en: "Memory", zh: "内存" } : { en: "Spending", zh: "花费" };
  if (kind === "objective") return { en: `The objective ${name} of ${loops[0]}`, zh: `${loops[0]} 的目标 ${name}` };
  return { en: `The ${kind} ${name}`, zh: `${{ loop: "流程", tool: "工具", model: "模型" }[kind]} ${name}` };
}

/** What its evidence shows. */
function finding(decision: StoredDecision): Both {
  const [{ en, zh }, { rule, topic }, its] = [topicOf(decision), decision, decision.evidence.figures];
  const { calls = 1, failures = 0, runs = 1 } = its;
  if (its.successes === 1) return { en: `${en} answered.`, zh: `${zh} 已有响应。` };
  if (its.successes)
    return { en: `${en} answered ${its.successes} times in a row.`, zh: `${zh} 已连续成功 ${its.successes} 次。` };
  if (its.silentMs !== undefined)
    return {
      en: `${en} has not been tried for ${span(its.silentMs).en}, so this is a trial.`,
      zh: `${zh} 已有 ${span(its.silentMs).zh}未被调用，先试行恢复。`,
    };
  if (Object.keys(its).length === 0 && rule !== "cap") return { en: "", zh: "" };
  const window = span(its.windowMs);
  const findings: Record<StoredDecision["rule"], Both> = {
    outage: {
      en: `${en} is down: ${failures} failures in a row, in ${runs} ${runs === 1 ? "run" : "runs"}.`,
      zh: `${zh} 不可用：${runs} 次运行中连续失败 ${failures} 次。`,
    },
    failures: {
      en: `${en} failed in ${failures} of ${calls} ${topic.kind === "loop" ? "runs" : "calls"} (${percent(failures / calls)}) within ${window.en}.`,
      zh: `${zh} 在 ${window.zh}内 ${calls} 次中失败 ${failures} 次（${percent(failures / calls)}）。`,
    },
    drift: {
      en: `${en} now takes ${tenths(its.steps)} steps a run, and took ${tenths(its.before)} before.`,
      zh: `${zh} 现在每次运行平均 ${tenths(its.steps)} 步，此前为 ${tenths(its.before)} 步。`,
    },
    escalations: {
      en: `${en} escalated ${its.escalations} times in ${runs} runs, against ${percent(its.before)} before.`,
      zh: `${zh} 的 ${runs} 次运行中有 ${its.escalations} 次转人工，此前为 ${percent(its.before)}。`,
    },
    objectives: {
      en: `${en} is missed: ${its.met} of ${runs} runs met it, and ${percent(its.target)} should.`,
      zh: `${zh} 未达成：${runs} 次运行中 ${its.met} 次达标，应为 ${percent(its.target)}。`,
    },
    audit: {
      en: `${en} made ${calls} recent calls that do not fit its schemas or today's permissions.`,
      zh: `${zh} 最近有 ${calls} 次调用不符合其数据格式或现行权限。`,
    },
    spend: {
      en: `${dollars(its.usd)} is spent today, and the limit is ${dollars(its.usdPerDay)}.`,
      zh: `今日已花费 ${dollars(its.usd)}，上限为 ${dollars(its.usdPerDay)}。`,
    },
    cheaper: {
      en: `${dollars(its.usd)} is spent today, which is near the limit of ${dollars(its.usdPerDay)}.`,
      zh: `今日已花费 ${dollars(its.usd)}，接近上限 ${dollars(its.usdPerDay)}。`,
    },
    cap: { en: `${en} has met its daily cap, and runs are waiting.`, zh: `${zh} 已达每日花费上限，有运行在等待。` },
    memory: {
      en: `A worker uses ${percent(its.share)} of its memory.`,
      zh: `有工作进程的内存已用 ${percent(its.share)}。`,
    },
    rate_limited: {
      en: `${its.rateLimited} of ${calls} calls were answered 429.`,
      zh: `${calls} 次调用中有 ${its.rateLimited} 次被限流（429）。`,
    },
    backlog: { en: `Its backlog is ${its.backlog}.`, zh: `积压 ${its.backlog} 个运行。` },
  };
  return findings[rule];
}

function switching({ kind, target, to }: Move): Both {
  if (to === "normal")
    return {
      model: { en: `Switched back to ${target}.`, zh: `已切回 ${target}。` },
      mode: { en: `${target} uses its model again.`, zh: `${target} 恢复使用模型。` },
      tool: { en: `${target} is in use again.`, zh: `${target} 恢复使用。` },
      intake: { en: `Resumed ${target}.`, zh: `已恢复 ${target}。` },
      concurrency: { en: `${target} has its full concurrency again.`, zh: `${target} 已恢复全部并发。` },
      spend: { en: `${target} may spend again.`, zh: `${target} 可以继续花费。` },
    }[kind];
  if (to === "off") return { en: `Turned ${target} off.`, zh: `已停用 ${target}。` };
  const toFallback = { en: `Switched ${target} to its fallback.`, zh: `已将 ${target} 切换到备用。` };
  return {
    model: toFallback,
    mode: { en: `Switched ${target} to rules only.`, zh: `已将 ${target} 切换为仅按规则。` },
    tool: toFallback,
    intake: { en: `Paused ${target}.`, zh: `已暂停 ${target}。` },
    concurrency: { en: `Set the concurrency of ${target} to ${to}.`, zh: `已将 ${target} 的并发数设为 ${to}。` },
    spend: { en: `Stopped the spending of ${target} for today.`, zh: `已停止 ${target} 今日的花费。` },
  }[kind];
}

function sentencesOf(decision: StoredDecision): Both[] {
  const [{ action, move, requests = [], evidence }, { en, zh }] = [decision, topicOf(decision)];
  if (action === "over") {
    const lasted = span(evidence.figures.lastedMs);
    return [{ en: `${en} shows no more trouble. It lasted ${lasted.en}.`, zh: `${zh} 已无异常，历时 ${lasted.zh}。` }];
  }
  if (action === "retry")
    return [
      {
        en: `Retried the runs that had escalated for want of a model: ${requests.length}.`,
        zh: `已重试 ${requests.length} 个因模型不可用而转人工的运行。`,
      },
    ];
  if (!move) return [finding(decision)];
  if (action === "renew")
    return [{ en: `Kept the switch of ${move.target} set.`, zh: `${move.target} 的开关保持不变。` }];
  if (action === "switch") return [switching(move), finding(decision)];
  const every = span(move.probe?.everyMs);
  return [
    { en: `Probing ${move.target} every ${every.en}.`, zh: `每 ${every.zh}试探一次 ${move.target}。` },
    finding(decision),
  ];
}

/** The reason that goes with a switch. */
export const reasonFor = (decision: StoredDecision, lang: Language): string => finding(decision)[lang];

export function summaryOf(decision: StoredDecision, lang: Language): string {
  const { overriddenBy: by } = decision;
  const remark = by === undefined ? [] : [{ en: `The setting of ${by} holds instead.`, zh: `以 ${by} 的设置为准。` }];
  return [...sentencesOf(decision), ...remark]
    .map((sentence) => sentence[lang])
    .join(lang === "en" ? " " : "")
    .trim();
}
