import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { readDocument, textOf } from "loopwright/documents";
import { checkContract, contractTask, playbookWith } from "loopwright/recipes/contracts";
import { inRepo } from "./command.js";
import { rig, scratch } from "./rig.js";

export const sampleDraft = (name) => inRepo(`samples/contracts/${name}`);

const CLAUSES = {
  zh: {
    head: "软件开发合同\n甲方：示例零售有限公司\n乙方：样本软件有限公司",
    price: "第一条 价款\n合同总价为人民币100,000元（大写：壹拾万元整）。",
    payment: "第二条 付款\n甲方应在合同签订后5日内支付30%，在验收合格后10日内支付70%。",
    delivery: "第三条 交付\n乙方应在合同签订后60日内交付系统。",
    ip: "第四条 知识产权\n定制成果的知识产权归甲方所有，乙方原有的组件仍归乙方所有。",
    secrecy: "第五条 保密\n双方对对方的商业秘密承担保密义务，期限至合同终止后3年。",
    penalty: "第六条 违约责任\n任何一方逾期履行的，每日按合同总价的0.05%支付违约金，总额不超过合同总价的10%。",
    disputes: "第七条 争议解决\n争议由双方协商解决；协商不成的，向被告住所地人民法院起诉。",
    signatures: "甲方（盖章）：______\n乙方（盖章）：______",
  },
  en: {
    head: 'Services Agreement\nThis Agreement is between Example Retail Ltd ("Customer") and Sample Software Inc. ("Provider").',
    price: "1. Price\nThe total price is USD 100,000.",
    payment: "2. Payment\nCustomer shall pay 30% on signing and 70% within 30 days after acceptance.",
    delivery: "3. Delivery\nProvider shall deliver the system within 60 days after signing.",
    ip: "4. Ownership\nCustomer owns the copyright in the system. Provider retains its pre-existing intellectual property.",
    secrecy:
      "5. Confidentiality\nEach party shall keep the other's information confidential for 3 years after termination.",
    penalty:
      "6. Delay\nIf either party is late, it shall pay liquidated damages of 0.05% per day, up to 10% of the price.",
    disputes: "7. Disputes\nThe parties shall negotiate any dispute, and then submit it to the courts of England.",
    signatures: "Signed for Customer: ______\nSigned for Provider: ______",
  },
};

/** A sound contract, with some clauses changed. A change keeps the clause's title, and `null` removes the clause. */
export function draft(language, changes = {}) {
  const changed = (name, text) =>
    ["head", "signatures"].includes(name) ? changes[name] : `${text.split("\n")[0]}\n${changes[name]}`;
  return Object.entries(CLAUSES[language])
    .flatMap(([name, text]) =>
      changes[name] === null ? [] : (changes[name] === undefined ? text : changed(name, text)).split("\n"),
    )
    .join("\n\n");
}

export const blocksOf = async (text, name = "draft.txt") =>
  (await readDocument({ name, bytes: Buffer.from(text) })).blocks;
export const textIn = async (path) =>
  textOf((await readDocument({ name: basename(path), bytes: readFileSync(path) })).blocks);

const playbook = playbookWith();
export const errorsIn = async (text) =>
  checkContract(await blocksOf(text), playbook).flatMap(({ severity, rule }) => (severity === "error" ? [rule] : []));

/** Runs the contract loop on one draft, in a store and a folder of its own. */
export async function review(content, options = {}, input = {}) {
  const folder = join(scratch(), "contracts");
  const task = contractTask({ folder, ...options });
  const { deploy } = rig();
  const runtime = await deploy([task]);
  const submit = async (bytes, more = {}, id = "contracts/first") => {
    const hash = await runtime.files.put(Buffer.from(bytes));
    return runtime.run(task, { name: "draft.txt", hash, ...more }, { id });
  };
  const answer = async ({ id, requests }, value, more = {}) => {
    await runtime.answer(requests[0].id, { value, by: "lawyer", ...more });
    return runtime.result(id);
  };
  return { runtime, deploy, task, folder, submit, answer, outcome: await submit(content, input) };
}

export const cleanOf = ({ result }) => readFileSync(result.files.clean, "utf8");
export const reportOf = ({ result }) => readFileSync(result.files.report, "utf8");
