import type { Language } from "../runtime/wording.js";

const en = {
  window: (window: string) => `The last ${window}`,
  nothing: (window: string) => `Nothing happened in the last ${window}. Try a longer --window.`,
  noSuchLoop: (loop: string) => `There are goals for "${loop}", but the store has no run of that name.`,
  kind: { loop: "Loop", node: "Node", tool: "Tool", model: "Model" },
  work: ["Ended", "Done", "Failed", "p50", "p95", "Steps", "Rounds", "1st pass", "Person", "Efficiency", "Est. USD"],
  calls: ["Attempts", "Failed", "429", "Refused", "p50", "p95", "Tokens", "Est. USD"],
  load: ["Loop", "Backlog", "Oldest", "Workers", "Busy", "CPU", "Memory"],
  rewards: ["Loop", "Reward", "Runs", "Mean", "Errors"],
  objectives: ["Loop", "Objective", "Target", "Reached", "Runs", "Status"],
  standing: { met: "met", missed: "MISSED", unproven: "too few runs" },
  rewardFailed: (name: string, error: string) => `The reward ${name} failed on ${error}`,
  budgets: [
    "Loop",
    "Task",
    "Budget",
    "Runs",
    "Finished",
    "p50",
    "p99",
    "Most",
    "Suggested",
    "Would cut",
    "Already cut",
  ],
  unit: { turns: "turns", rounds: "rounds", tokens: "tokens" },
  wouldCut: (runs: number, finished: number) => (runs > 0 ? `${runs} (${finished} finished)` : "0"),
  noHistory: "No run has called a model or had its work checked, so there is no budget to suggest.",
  method:
    "A suggestion is a quarter above what 99% of the finished runs used. Would cut counts the past runs that used more.",
  thin: (least: number) => `With fewer than ${least} finished runs, nothing is suggested.`,
  few: "With fewer than 100 finished runs, the 99th percentile is simply the most that was seen, and a rare long run may not be among them.",
  alreadyCut:
    "Runs that a budget already cut needed more than they used, and are not in the percentiles. If they were doing useful work, the suggestion is too low.",
  pruned: (loop: string, runs: number) => `Left out because their history was pruned: ${runs} of the runs of ${loop}.`,
};

const zh: typeof en = {
  window: (window) => `最近 ${window}`,
  nothing: (window) => `最近 ${window} 没有任何动静。可以用 --window 看更长的时间。`,
  noSuchLoop: (loop) => `为“${loop}”设了目标，但存储里没有这个流程的运行。`,
  kind: { loop: "流程", node: "节点", tool: "工具", model: "模型" },
  work: ["已结束", "完成率", "失败率", "p50", "p95", "步数", "轮数", "首轮通过", "人工介入", "步骤效率", "估算美元"],
  calls: ["尝试次数", "失败率", "429", "被拒绝", "p50", "p95", "Token", "估算美元"],
  load: ["流程", "积压", "最久等待", "工作进程", "占用", "CPU", "内存"],
  rewards: ["流程", "奖励", "运行数", "平均值", "出错"],
  objectives: ["流程", "目标", "目标值", "实际值", "运行数", "状态"],
  standing: { met: "达标", missed: "未达标", unproven: "样本不足" },
  rewardFailed: (name, error) => `奖励 ${name} 计算出错：${error}`,
  budgets: ["流程", "任务", "预算", "运行数", "已完成", "p50", "p99", "最多", "建议值", "会被截断", "已被截断"],
  unit: { turns: "调用次数", rounds: "轮数", tokens: "token" },
  wouldCut: (runs, finished) => (runs > 0 ? `${runs}（${finished} 个已完成）` : "0"),
  noHistory: "还没有运行调用过模型或经过检查，因此没有可建议的预算。",
  method: "建议值比 99% 的已完成运行的用量再高四分之一。“会被截断”是过去用量超过建议值的运行数。",
  thin: (least) => `已完成的运行少于 ${least} 个时，不给出建议。`,
  few: "已完成的运行少于 100 个时，p99 就是见过的最大值，少见的长运行可能还没出现。",
  alreadyCut: "已被预算截断的运行，实际需要的比用掉的多，不计入百分位数。如果它们当时在做有用的工作，建议值就偏低。",
  pruned: (loop, runs) => `${loop} 有 ${runs} 个运行的历史已被清理，未计入。`,
};

export type StatsWords = typeof en;
export const STATS_WORDS: Record<Language, StatsWords> = { en, zh };
