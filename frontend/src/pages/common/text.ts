export const number = (value: number) => value.toLocaleString("en");

export const count = (value: number, one: string, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export function percent(share: number, digits = 0): string {
  const rounded = (100 * share).toFixed(digits);
  return share > 0 && rounded === "0" ? "<1%" : `${rounded}%`;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function duration(seconds: number): string {
  if (seconds < 60) return `${Math.ceil(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const contains = (text: string, part: string) =>
  text.toLowerCase().includes(part.trim().toLowerCase());

const LIST_MARK = String.raw`(?:-[ \t]+|\d+:[ \t]+)?`;
const QUOTED = String.raw`(?:"([^"\n]*)"|'([^'\n]*)')(?= *(?:[,;\t\r\n]|$))`;
const ENTRY = new RegExp(String.raw`(?=[^\s,;])${LIST_MARK}(?:${QUOTED}|([^,;\t\r\n]+))`, "g");

/**
 * The distinct names in a list as people type or paste it: by lines or commas, from a spreadsheet,
 * or as JSON, Python or YAML. Quotes keep a name with a comma whole.
 */
export function parseNames(text: string): string[] {
  const list = text.trim().replace(/^\[([^\]]*)\]$/, "$1");
  const names = [...list.matchAll(ENTRY)].map(([, double, single, bare]) =>
    (double ?? single ?? bare ?? "").trim().normalize(),
  );
  return [...new Set(names.filter(Boolean))];
}

export const day = (seconds: number) =>
  new Date(1000 * seconds).toLocaleDateString("en", { dateStyle: "medium" });
