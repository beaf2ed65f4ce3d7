import type { Position, SwitchName } from "../runtime/switch-terms.js";

type Stated = Record<Exclude<Position, number>, string>;

const en = {
  state: ({ kind, target }: SwitchName, to: Position): string =>
    typeof to === "number"
      ? `${target} executes at most ${to} at once`
      : (
          {
            fallback: `${target} gives way to its fallback`,
            "rules-only": `${target} goes by rules only`,
            off: `${target} is switched off`,
            paused: `${target} is paused, so its runs are held`,
            stopped: `The spending of ${target} is stopped`,
            normal: `The ${kind} switch of ${target} is at normal`,
          } satisfies Stated
        )[to],
  setBy: (state: string, by: string, why?: string) => `${state}. Set by ${by}${why ? `: ${why}` : "."}`,
  until: (time: string) => `It ends at ${time}.`,
  toLift: (command: string) => `To lift it: ${command}`,
  toRelease: (command: string) => `The supervisor leaves it alone until: ${command}`,
  released: (state: string) => `Handed back to the supervisor. ${state}.`,
  notHeld: (kind: string, target: string) => `No person has set the ${kind} switch of "${target}".`,
  misspelt: (target: string, meant: string) =>
    `Nothing in this store is named "${target}". Did you mean "${meant}"? If not, add --force.`,
  unknown: (target: string) =>
    `No worker or recent run shows "${target}". If it is misspelt, this switch does nothing.`,
  none: "No switch is set.",
  noChanges: "No switch has been changed.",
  columns: ["Switch", "Target", "Position", "Set by", "Since", "Until", "Why"],
  historyColumns: ["Time", "Switch", "Target", "Position", "Set by", "Until", "Why"],
  overridden: "overridden",
};

const zh: typeof en = {
  state: ({ kind, target }, to) =>
    typeof to === "number"
      ? `${target} 最多同时执行 ${to} 个`
      : (
          {
            fallback: `${target} 已改用备用项`,
            "rules-only": `${target} 仅按规则处理`,
            off: `${target} 已关闭`,
            paused: `${target} 已暂停，其运行暂不执行`,
            stopped: `${target} 已停止花费`,
            normal: `${target} 的 ${kind} 开关处于正常状态`,
          } satisfies Stated
        )[to],
  setBy: (state, by, why) => `${state}。由 ${by} 设置${why ? `：${why}` : "。"}`,
  until: (time) => `将于 ${time} 失效。`,
  toLift: (command) => `如需解除：${command}`,
  toRelease: (command) => `监督程序不会改动它。如需交还：${command}`,
  released: (state) => `已交还给监督程序。${state}。`,
  notHeld: (kind, target) => `没有人设置过“${target}”的 ${kind} 开关。`,
  misspelt: (target, meant) => `存储中没有“${target}”。是不是想写“${meant}”？如果不是，请加上 --force。`,
  unknown: (target) => `工作进程和最近的运行中都没有“${target}”。如果名称有误，这个开关不会起作用。`,
  none: "没有设置任何开关。",
  noChanges: "没有开关变更记录。",
  columns: ["开关", "对象", "状态", "设置者", "开始", "截止", "原因"],
  historyColumns: ["时间", "开关", "对象", "状态", "设置者", "截止", "原因"],
  overridden: "已被人工覆盖",
};

export const SWITCH_WORDS = { en, zh };
