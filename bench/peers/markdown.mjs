export const median = (values) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

/** Three significant digits. */
export const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export function section(title, head, rows, ...notes) {
  if (rows.length === 0) return [];
  const widths = head.map((_, column) => Math.max(3, ...[head, ...rows].map((row) => String(row[column]).length)));
  const line = (row) => `| ${row.map((text, column) => String(text).padEnd(widths[column])).join(" | ")} |`;
  const table = [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
  return [`## ${title}`, table, ...notes];
}
