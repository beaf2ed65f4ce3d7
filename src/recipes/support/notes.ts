import type { Language } from "../../index.js";

/** What the closing summary says about how the recipe was set up. */
export const NOTES = {
  en: {
    rules: "No model was used: rules classified the tickets, and answers quote the knowledge folder word for word.",
    model: (name: string) => `${name} classified the tickets and wrote the answers, and code checked each one.`,
    given: (folder: string, files: number) => `Knowledge: ${folder} (${files} files).`,
    beside: (folder: string, files: number) =>
      `Knowledge: ${folder} (${files} files), found beside the tickets. Choose another with --knowledge.`,
    last: (folder: string, files: number) => `Knowledge: ${folder} (${files} files), as last time.`,
    noKnowledge: "There is no knowledge folder, so questions go to a person. Give one with --knowledge.",
    skipped: (count: number, files: string) => `Files in the knowledge folder that were not read: ${count}. ${files}`,
    closed: (count: number) => `Rows left alone because their status says that they are closed: ${count}.`,
    noOrders:
      "Requests for a refund go to a person. Give the shop's export with --orders to hand them to the refund loop.",
    badRows: (file: string, count: number, rows: string) =>
      `Rows of ${file} that could not be read, whose tickets go to a person: ${count}. ${rows}`,
    terms: (policy: string | undefined, hasGateway: boolean) =>
      `Refunds follow ${policy ?? "the built-in default policy"}, and are paid ${hasGateway ? "through the gateway" : "by batch files"}.`,
    refunds: (note: string) => `Refunds: ${note}`,
    inCode: "the policy given in code",
  },
  zh: {
    rules: "未使用模型：工单由规则分类，答复逐字引用知识库。",
    model: (name: string) => `工单分类和答复由 ${name} 给出，并经代码逐一核对。`,
    given: (folder: string, files: number) => `知识库：${folder}（${files} 个文件）。`,
    beside: (folder: string, files: number) =>
      `知识库：${folder}（${files} 个文件），位于工单文件旁。可用 --knowledge 另行指定。`,
    last: (folder: string, files: number) => `知识库：${folder}（${files} 个文件），与上次相同。`,
    noKnowledge: "没有知识库，咨询一律转人工。可用 --knowledge 指定。",
    skipped: (count: number, files: string) => `知识库中有 ${count} 个文件未能读取。${files}`,
    closed: (count: number) => `有 ${count} 行的状态为已关闭，未作处理。`,
    noOrders: "退款申请一律转人工。用 --orders 提供商店的导出文件后，将转交退款流程。",
    badRows: (file: string, count: number, rows: string) =>
      `${file} 中有 ${count} 行无法读取，相关工单将转人工。${rows}`,
    terms: (policy: string | undefined, hasGateway: boolean) =>
      `退款政策：${policy ?? "内置默认"}，${hasGateway ? "通过网关支付" : "以批次文件支付"}。`,
    refunds: (note: string) => `退款：${note}`,
    inCode: "代码中给定的政策",
  },
} satisfies Record<Language, unknown>;
