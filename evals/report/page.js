"use strict";
// Text reaches the page through append() alone, so it is never parsed as HTML.
const PAGE_SIZE = 50;
const FILTERS = ["program", "task", "outcome"];
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("data").textContent);
let matching = rows;
let start = 0;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell ?? "")));

function answerOf(row) {
  if (!row.parts) return row.answer ?? "(none)";
  const [before, wrong, after] = row.parts;
  return element("span", before, element("mark", wrong || "∅"), after);
}

function detailOf(row) {
  const text = (value) => (Array.isArray(value) ? value.join(" ") : typeof value === "string" ? value : JSON.stringify(value));
  const facts = { ...row.stages, verified: row.verified, "first wrong letter": row.parts?.[3], error: row.error };
  const calls = row.calls.map(([stage, question, reply, tokensIn, tokensOut, cutOff]) =>
    line("td", [stage, question, reply, `${tokensIn ?? "?"} + ${tokensOut ?? "?"}${cutOff ? ", cut off" : ""}`]));
  const cell = element(
    "td",
    ...Object.entries(facts).filter(([, value]) => value != null)
      .map(([name, value]) => element("p", element("b", `${name}: `), text(value))),
    element("table", line("th", ["call", "question", "raw reply", "tokens in + out"]), ...calls),
  );
  cell.colSpan = 9;
  return Object.assign(element("tr", cell), { className: "detail" });
}

function lineOf(row) {
  const opener = element("button", row.word);
  const cells = [opener, row.program, row.task, row.target, row.new, row.expected, answerOf(row), row.outcome, row.failedStage];
  const node = line("td", cells);
  opener.ariaExpanded = "false";
  opener.onclick = () => {
    const open = opener.ariaExpanded === "true";
    if (open) node.nextSibling.remove();
    else node.after(detailOf(row));
    opener.ariaExpanded = String(!open);
  };
  return node;
}

function show(from) {
  start = from;
  const page = matching.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...page.map(lineOf));
  byId("count").value = page.length ? `${start + 1} to ${start + page.length} of ${matching.length} rows` : "No rows match";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= matching.length;
}

function filter() {
  const wanted = FILTERS.map((name) => [name, byId(name).value]).filter(([, value]) => value);
  const word = byId("word").value.trim();
  matching = rows.filter((row) => row.word.includes(word) && wanted.every(([name, value]) => row[name] === value));
  show(0);
}

for (const name of FILTERS) {
  for (const value of new Set(rows.map((row) => row[name]))) byId(name).add(new Option(value, value));
  byId(name).onchange = filter;
}
byId("word").oninput = filter;
byId("previous").onclick = () => show(start - PAGE_SIZE);
byId("next").onclick = () => show(start + PAGE_SIZE);
filter();
