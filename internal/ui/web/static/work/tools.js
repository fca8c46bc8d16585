// The cards of tool calls, retrieval and tests.

import { post } from "../lib/api.js";
import { h, icon, rendered } from "../lib/dom.js";
import { baseName, counted, firstLine, tokens } from "../lib/format.js";
import { findings } from "./findings.js";
import { Step, lineCounts, markup, placeLink, plain, spinner, visible } from "./step.js";

/** @import { Retrieved, TestResult, ToolCall, ToolResult } from "../lib/types.js" */
/** @import { OpenFile } from "./step.js" */

/** @param {ToolCall} call */
function subject(call) {
  if (call.subject) return visible(call.subject);
  try {
    const fields = JSON.parse(call.arguments);
    const name = ["command", "query", "pattern", "path", "symbol", "url", "prompt"].find((name) => fields[name]);
    return visible(String((name ? fields[name] : Object.values(fields).find((value) => typeof value === "string")) ?? ""));
  } catch {
    return ""; // the result says what is wrong with them
  }
}

/** @param {ToolCall} call */
export function callCard(call) {
  return new Step().title(spinner(), call.name, h("code", null, subject(call))).holds(() => markup(call.diff_html) || plain(call.arguments));
}

/** @param {Step} step @param {ToolCall} call @param {ToolResult} result @param {OpenFile} openFile */
export function finishCall(step, call, result, openFile) {
  const text = (result.outcome ?? result.text).trimEnd();
  const about = subject(call);
  /** @param {Node} mark @param {import("./step.js").Child} note */
  const title = (mark, note) => step.title(mark, call.name, h("code", { title: about }, about), note);
  const whole = () => (about.length > 60 || about.includes("\n")) && plain(about);
  const patch = call.diff;

  if (result.status === "denied" || result.status === "interrupted") {
    const words = result.refusal?.by_user && result.refusal.reason;
    const verdict = result.status === "interrupted" ? "stopped" : result.refusal?.by_user ? "declined" : "refused";
    title(icon("declined", "warn"), h("span", { class: "warn clip" }, verdict, words && `: ${words}`));
    step.holds(() => [whole(), plain(text), markup(call.diff_html)], verdict === "refused");
  } else if (result.status !== "ok") {
    title(icon("close", "bad"), h("span", { class: "bad" }, result.status === "timeout" ? "timed out" : "failed")).holds(() => [whole(), plain(text)], true);
  } else if (patch) {
    const lines = patch.slice(patch.indexOf("\n@@")).split("\n");
    const count = (/** @type {string} */ sign) => lines.filter((line) => line.startsWith(sign)).length;
    const found = findings(text, openFile);
    title(icon("edit", found.urgent ? "warn" : "good"), [found.badge, lineCounts(count("+"), count("-"))]);
    step.holds(() => [...found.faults(), markup(call.diff_html), ...found.hooks()], found.urgent || lines.length <= 40);
  } else if (call.name === "bash" || call.name === "job") {
    const output = text.replace(/\[exit 0\]$/, "").trimEnd();
    const [, job] = /\n\[(Job \d+): .+\](?:\n\[.+\])*$/.exec(output) ?? [];
    title(icon("terminal"), job ?? (output ? counted(output.split("\n").length, "line") : "no output")).holds(() => [whole(), plain(output)]);
  } else if (call.name === "ask_user") {
    title(icon("check"), "").holds(() => [whole(), plain(text)], result.answer);
  } else {
    const extent = result.extent ?? counted(text.split("\n").length, "line");
    title(icon(call.name === "read" ? "file" : ["search", "grep", "find"].includes(call.name) ? "search" : "check"), extent);
    const path = call.name === "read" ? (/^(.+) \([\d,]+ lines?\)\n/.exec(text)?.[1] ?? about.replace(/:[\d-]*$/, "")) : "";
    step.holds(() => [whole(), ...(path || /^## /m.test(text) ? listing(text, path, openFile) : [plain(text)])]);
  }
}

/** Colours the runs of numbered lines in what the model was given. @param {string} text @param {string} path @param {OpenFile} openFile */
function listing(text, path, openFile) {
  /** @type {{path: string, first: number, lines: string[]}[]} */
  const runs = [];
  for (const line of text.split("\n")) {
    const [, digits, rest] = /^(\d+)\t([^]*)/.exec(line) ?? [];
    const last = runs.at(-1);
    if (line.startsWith("## ")) path = /^## (.+?):\d+(?:-\d+)?(?: |$)/.exec(line)?.[1] ?? line.slice(3);
    if (last && (digits ? last.first > 0 && last.first + last.lines.length === Number(digits) : last.first === 0)) last.lines.push(rest ?? line);
    else runs.push({ path, first: Number(digits ?? 0), lines: [rest ?? line] });
  }
  return runs.map(({ path, first, lines }) => {
    if (first === 0) {
      const words = lines.filter((line) => !line.startsWith("## ")).join("\n").trim();
      return words && h("pre", { class: "dim" }, words);
    }
    return h("div", null, placeLink({ path, start_line: first, end_line: first + lines.length - 1 }, openFile), code(lines.join("\n") + "\n", path, first));
  });
}

/** Plain until the server has coloured it. @param {string} text @param {string} path @param {number} line */
function code(text, path, line) {
  const element = h("pre", { class: "markup-code" }, text);
  post("/highlight", { text, path, line }).then(({ html }) => element.replaceWith(rendered(html)), () => {});
  return element;
}

/** @param {Retrieved} event @param {OpenFile} openFile */
export function retrievedCard(event, openFile) {
  const places = event.places ?? [];
  const files = [...new Set(places.map((place) => place.path))];
  return new Step()
    .title(icon("search", "accent"), "retrieved", [...new Set(files.map(baseName))].join(", ") || "no further code", `${counted(places.length, "place")} · ${tokens(event.tokens)} tokens`)
    .holds(() => h("div", null, places.map((place) => placeLink(place, openFile))));
}

/** @param {Omit<TestResult, "type">} test @returns {[words: string, tone: string]} */
export function verdict(test) {
  if (test.status === "passed" && test.untested) return [`passed, but no test covers ${counted(test.untested.length, "changed file")}`, "warn"];
  if (test.status === "passed") return ["passed", "good"];
  if (test.status === "not_run") return ["not run", "warn"];
  if (test.as_before) return ["fail as before", "warn"];
  return [test.status === "timeout" ? "timed out" : "failed", "bad"];
}

/** @param {Step} step @param {TestResult} test */
export function finishTest(step, test) {
  const [words, tone] = verdict(test);
  const mark = icon(tone === "good" ? "check" : tone === "bad" ? "close" : "declined", tone);
  const about = test.command ? h("code", null, test.command) : firstLine(test.reason ?? "");
  const facts = [
    test.reason,
    test.untested && `No test covers: ${test.untested.join(", ")}`,
    test.failed && `Failed: ${test.failed.join(", ")}`,
    test.already_failing && `Failing before the task: ${test.already_failing.join(", ")}`,
    test.status !== "not_run" && test.status !== "timeout" && `Exit code ${test.exit_code ?? 0}`,
  ];
  step.title(mark, test.check ? "check" : "test", about, h("span", { class: tone }, words));
  step.holds(() => [...facts.map((fact) => fact && h("p", { class: "dim" }, fact)), plain(test.failures ?? "")], tone === "bad");
}
