// Times `run contracts --check-only` on generated contracts of 100 and 1,000 pages.
// Usage: npm run bench:contracts [-- 100 1000]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readDocument, writeRedline } from "../dist/documents.js";
import { checkContract, playbookWith } from "../dist/recipes/contracts/index.js";

const REPEATS = 3;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Each clause has sums, rates, periods and one vague term, so every rule has work to do on every page. */
const LANGUAGES = {
  zh: {
    page: 900,
    head: "服务合同\n甲方：示例零售有限公司\n乙方：样本软件有限公司\n合同总价为人民币1,000,000元（大写：壹佰万元整）。",
    clause: (n) => `第${n}条 第${n}号门店
乙方应按约定为第${n}号门店提供巡检、维护和培训，每次服务后由门店负责人在记录上确认，记录一式两份，双方各存一份备查。
甲方应在验收后30日内支付该门店费用的40%，其余60%在满6个月后支付；乙方开具税率为6%的发票。
任何一方逾期的，每日按万分之五支付违约金，总额不超过合同总价的10%。乙方应尽快修复故障，并对知悉的商业秘密承担保密义务。
该门店资料的知识产权仍归各自所有。因该门店发生的争议，协商不成的，向被告住所地人民法院起诉。`,
  },
  en: {
    page: 3000,
    head: 'Services Agreement\nThis Agreement is between Example Retail Ltd ("Customer") and Sample Software Inc. ("Provider").\nThe total price is USD 1,000,000.',
    clause: (n) => `Section ${n}. Store Services
Provider shall inspect and maintain the equipment at store ${n}, and shall train its staff. After each visit the manager of the store confirms the record, of which each party keeps one copy.
Customer shall pay 40% of the fee for that store within 30 days after acceptance, and the remaining 60% after six (6) months.
If either party is late, it shall pay liquidated damages of 0.05% per day, up to 10% of the price. Provider shall mend any fault as soon as possible, and shall keep what it learns confidential.
Each party retains its intellectual property in the records of that store. Any dispute that negotiation does not settle shall be submitted to the courts of England.`,
  },
};

async function contract(language, format, pages) {
  const { page, head, clause } = LANGUAGES[language];
  const count = Math.ceil((pages * page) / clause(100).length);
  const text = [head, ...Array.from({ length: count }, (_, index) => clause(index + 1))]
    .join("\n")
    .replaceAll("\n", "\n\n");
  const file = { name: "draft.txt", bytes: Buffer.from(text) };
  const options = { author: "", date: new Date(0), comments: false };
  return {
    count,
    file:
      format === "txt"
        ? file
        : { name: "draft.docx", bytes: await writeRedline(file, [], { ...options, author: "bench" }) },
  };
}

function command({ name, bytes }, count) {
  const cwd = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
  writeFileSync(join(cwd, name), bytes);
  const args = [
    fileURLToPath(new URL("../dist/cli/main.js", import.meta.url)),
    "run",
    "contracts",
    name,
    "--check-only",
    "--json",
  ];
  const began = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  const seconds = (performance.now() - began) / 1000;
  rmSync(cwd, { recursive: true });
  const vague = JSON.parse(stdout || "{}").result?.findings.filter(({ rule }) => rule === "clarity.vague-term");
  if (vague?.length !== count) throw new Error(`Expected ${count} vague terms, and found ${vague?.length}. ${stderr}`);
  return seconds;
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];
const playbook = playbookWith();
const rows = [];
for (const language of Object.keys(LANGUAGES))
  for (const format of ["txt", "docx"])
    for (const pages of sizes) {
      const { file, count } = await contract(language, format, pages);
      const { blocks } = await readDocument(file);
      const rules = Array.from({ length: REPEATS }, (_, repeat) => {
        // A text that was checked a moment ago is remembered, so each repeat gets its own.
        const own = [...blocks, { text: `${format} ${repeat}` }];
        const began = performance.now();
        checkContract(own, playbook);
        return (performance.now() - began) / 1000;
      });
      const whole = Array.from({ length: REPEATS }, () => command(file, count));
      rows.push({
        language,
        format,
        pages,
        "rules (s)": median(rules).toFixed(2),
        "command (s)": median(whole).toFixed(2),
      });
    }
console.table(rows);
