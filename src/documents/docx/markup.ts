import { escapeXml } from "./xml.js";

export const MAIN_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

/** Nothing, if there is no content. */
export const element = (name: string, content: string): string =>
  content === "" ? "" : `<${name}>${content}</${name}>`;

export const textXml = (text: string, name = "w:t"): string =>
  `<${name} xml:space="preserve">${escapeXml(text)}</${name}>`;

/** `format` is the content of the run's properties. */
export function runXml(text: string, format: string): string {
  const parts = text.split(/([\t\n])/).filter(Boolean);
  const content = parts.map((part) => (part === "\t" ? "<w:tab/>" : part === "\n" ? "<w:br/>" : textXml(part)));
  return text === "" ? "" : `<w:r>${element("w:rPr", format)}${content.join("")}</w:r>`;
}

export function relationXml(id: string, kind: string, target: string, strict = false): string {
  const base = strict
    ? "http://purl.oclc.org/ooxml/officeDocument"
    : "http://schemas.openxmlformats.org/officeDocument/2006";
  return `Id="${id}" Type="${base}/relationships/${kind}" Target="${target}"`;
}

export const relationsXml = (relations: string[]): string =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${relations.map((each) => `<Relationship ${each}/>`).join("")}</Relationships>`;

export const overrideXml = (part: string, kind: string): string =>
  `PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.${kind}+xml"`;
