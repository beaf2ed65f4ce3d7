import type { Request } from "../../runtime/views.js";
import type { Language } from "../../runtime/wording.js";
import { valueAt } from "../value-at.js";
import { fieldsBody, plainPanels } from "./bodies.js";
import type { ViewHint } from "./declared.js";
import type { ShownPanel } from "./shown.js";
import { written } from "./values.js";

const WORDS = {
  call: { en: "The call", zh: "这次调用" },
  tool: { en: "Tool", zh: "工具" },
  key: { en: "Key to look it up by", zh: "用于查询的幂等键" },
  arguments: { en: "What was sent", zh: "发送的内容" },
  output: { en: "What came back", zh: "返回的内容" },
};

const HINTS: Record<string, Record<string, ViewHint>> = {
  in_doubt: {
    happened: {
      label: { en: "Did it happen?", zh: "是否已经执行？" },
      description: {
        en: "Look in the other system first. A wrong yes means that it is never done; a wrong no, that it is done twice.",
        zh: "请先到对方系统查询。误答“已执行”会漏做，误答“未执行”会重复执行。",
      },
      words: {
        true: { en: "Yes: take it as done", zh: "已执行：视为完成" },
        false: { en: "No: do it again", zh: "未执行：重新执行" },
      },
    },
    output: {
      label: { en: "What it gave", zh: "执行结果" },
      description: { en: "If it happened: what the other system shows.", zh: "如已执行，请填写对方系统显示的结果。" },
    },
  },
  undo_failed: {
    undone: {
      label: { en: "Has it been undone?", zh: "是否已经撤销？" },
      description: {
        en: "Earlier steps are undone only after this one.",
        zh: "这一步撤销之后，才会继续撤销更早的操作。",
      },
      words: {
        true: { en: "Yes: nothing of it is left", zh: "已撤销：没有遗留" },
        false: { en: "No: try to undo it again", zh: "未撤销：让系统重试" },
      },
    },
  },
};

function panels(data: unknown, lang: Language): ShownPanel[] {
  const fields = (["tool", "key"] as const).map((key) => ({
    label: WORDS[key][lang],
    value: written(valueAt(data, key), {}, {}, lang),
  }));
  const call = fieldsBody(fields, lang);
  return [
    ...(call ? [{ title: WORDS.call[lang], ...call }] : []),
    ...(["arguments", "output"] as const).flatMap((key) => plainPanels(WORDS[key][lang], valueAt(data, key), lang)),
  ];
}

/** The views of a request that the library itself makes about a tool call. A loop may use the same reason for its own. */
export function ownRequest({
  reason,
  data,
}: Request): { hints: Record<string, ViewHint>; panels: typeof panels } | undefined {
  const hints = Object.hasOwn(HINTS, reason) ? HINTS[reason] : undefined;
  return hints && valueAt(data, "key") !== undefined ? { hints, panels } : undefined;
}
