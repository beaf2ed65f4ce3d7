/** What the reader says of a draft, in Chinese. */
export const TRANSLATIONS: Readonly<Record<string, string>> = {
  "It does not read as a contract in Chinese or English: it has no parties that it binds to anything.":
    "这看起来不是中文或英文的合同：没有找到当事人及其义务。",
  '--party "{party}" fits {how} of its parties. Give one of: {sides}.':
    "--party“{party}”{how}。请从中选一个：{sides}。",
  none: "不是其中任何一方",
  several: "对应不止一方",
};
