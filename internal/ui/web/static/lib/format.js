// Figures and times in words, the same in every view.

/** 950, 1.2k, 48k, 1.3M. @param {number} n */
export function tokens(n) {
  if (n < 1000) return String(n);
  const [value, unit] = n < 999_500 ? [n / 1000, "k"] : [n / 1e6, "M"];
  return Number(value.toFixed(value < 10 ? 1 : 0)) + unit;
}

/** @param {number} amount */
export function dollars(amount) {
  return "$" + amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2);
}

/** Empty if no price is known. @param {import("./types.js").Usage} usage */
export function cost(usage) {
  if (!usage.unpriced) return dollars(usage.estimated_cost_usd);
  return usage.estimated_cost_usd > 0 ? ">" + dollars(usage.estimated_cost_usd) : "";
}

/** Tokens in and out. @param {import("./types.js").Usage} usage */
export function traffic(usage) {
  return `${usage.estimated ? "~" : ""}↑${tokens(usage.input_tokens)} ↓${tokens(usage.output_tokens)}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

/** "1 file", "2 files". @param {number} n @param {string} noun */
export function counted(n, noun, plural = noun + "s") {
  return `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${Number((ms / 1000).toFixed(seconds < 10 ? 1 : 0))} s`;
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {number} n */
export function bytes(n) {
  if (n < 1024) return `${n} B`;
  return n < 1 << 20 ? `${Math.round(n / 1024)} KiB` : `${Number((n / (1 << 20)).toFixed(1))} MiB`;
}

/** "now", "5m", "3h", "2d", and then the date. @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  if (minutes < 14 * 24 * 60) return `${Math.floor(minutes / 24 / 60)}d`;
  return new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
}

/** @param {string} text */
export function firstLine(text) {
  return text.trim().split("\n", 1)[0].trim();
}

/** The last part of a path. @param {string} path */
export function baseName(path) {
  return path.split(/[\\/]/).filter(Boolean).pop() ?? path;
}
