// The page of one row: what went wrong, its plan, and its ledger as a tree. It uses the helpers of page.js.

const VERDICTS = { true: "checked", false: "CHECK FAILED", null: "not checked" };
const MOST_DOUBTS = 10;

function asText(value) {
  if (value == null) return "(nothing readable)";
  const isSpelt = Array.isArray(value) && value.every((item) => typeof item === "string" && /^\S+$/.test(item));
  return (isSpelt ? value.join(" ") : typeof value === "string" ? value : JSON.stringify(value)) || "(empty)";
}

function facts(pairs) {
  const items = pairs.flatMap(([name, ...value]) => [element("dt", {}, name), element("dd", {}, ...value)]);
  return element("dl", { className: "terms" }, ...items);
}

function openUpTo(target) {
  for (let part = target; part; part = part.parentElement.closest("details")) part.open = true;
}

function jumpTo(target, text) {
  const button = element("button", { className: "jump" }, text);
  button.onclick = () => {
    openUpTo(target);
    (target.querySelector(":scope > summary") ?? target).focus();
  };
  return button;
}

// Calls

function promptOf(name, question) {
  const prompt = data("details").prompts[name];
  if (!prompt) return null;
  const turns = prompt.map(({ role, content }, place) => [role, place === prompt.length - 1 ? question : content]);
  const box = element("details", {}, element("summary", {}, "Full prompt"));
  box.addEventListener("toggle", () => box.append(facts(turns)), { once: true });
  return box;
}

function callOf([stage, prompt, question, reply, tokensIn, tokensOut, cutOff], isSuspect = false) {
  const tokens = `${tokensIn ?? "unknown"} tokens in, ${tokensOut ?? "unknown"} out${cutOff ? ", cut off" : ""}`;
  const title = element("b", {}, stage ?? "call", isSuspect ? ": the stage that went wrong" : "");
  return element(
    "li",
    { className: isSuspect ? "call wrong" : "call", tabIndex: -1 },
    element("p", {}, title, " ", element("span", { className: "note" }, tokens)),
    facts([["asked", question], ["replied", reply]]),
    promptOf(prompt, question),
  );
}

// A ledger has only a call's question and reply. Its prompt is shown if no other prompt got that reply to it.
function recordOf([question, reply], calls) {
  const alike = calls.filter((call) => call[2] === question && call[3].trim() === reply);
  return new Set(alike.map((call) => call[1])).size === 1 ? alike[0] : [null, null, question, reply];
}

// The ledger

function nameOf(step, within) {
  const inputs = step.inputs.filter((input) => asText(input) !== "{}").map(asText).join(", ");
  return `${step.step} ${inputs}${within && within !== inputs ? ` (in ${within})` : ""}`;
}

// Gives the tree, and each step in order with its `box` there and the word that it is `within`.
function treeOf(ledger, calls) {
  const steps = [];
  function branch(node, within) {
    if (node.steps) {
      const own = node.steps.map((one) => branch(one, node.for));
      return element("details", { className: "step" }, element("summary", {}, `for ${node.for}`), ...own);
    }
    const wrong = "expected" in node ? element("mark", {}, `should be ${asText(node.expected)}`) : null;
    const verdict = element("span", { className: "note" }, ` ${VERDICTS[node.held]} `);
    const summary = element("summary", {}, `${nameOf(node)} → ${asText(node.output)}`, verdict, wrong);
    const own = element("ol", {}, ...node.calls.map((call) => callOf(recordOf(call, calls))));
    const box = element("details", { className: "step" }, summary, own);
    steps.push({ ...node, box, within });
    return box;
  }
  return { tree: element("div", { className: "ledger" }, ...ledger.map((node) => branch(node))), steps };
}

function reveal(box, mark) {
  box.classList.add(mark);
  openUpTo(box);
}

// The page

function firstMistake(row, steps) {
  if (row.step === "misread request" || row.step === "no plan") return steps.find(({ step }) => step === "read");
  return steps.find((step) => "expected" in step);
}

function whereAndHow(mistake, failedStage, firstSuspect) {
  const how = ({ output, expected }) => [["it gave", asText(output)], ["it should have given", asText(expected)]];
  if (mistake?.step === "read") return [["where", jumpTo(mistake.box, "the reading")]];
  if (mistake) return [["where", jumpTo(mistake.box, nameOf(mistake, mistake.within))], ...how(mistake)];
  if (!failedStage) return [];
  return [...(firstSuspect ? [["where", jumpTo(firstSuspect, failedStage.name)]] : []), ...how(failedStage)];
}

function doubtsIn(steps) {
  const doubts = steps.filter(({ held }) => !held);
  const lines = doubts.slice(0, MOST_DOUBTS).map((step) => {
    const why = step.held === null ? "It has no check." : `Its check failed. ${data("terms").check[step.step] ?? ""}`;
    return element("li", {}, jumpTo(step.box, nameOf(step, step.within)), `: ${why}`);
  });
  const more = doubts.length > MOST_DOUBTS ? element("li", {}, `and ${doubts.length - MOST_DOUBTS} more`) : null;
  return doubts.length && element("ul", {}, ...lines, more);
}

function showRow(section, values) {
  const place = data("rows").findIndex(({ key }) => key === values.key);
  const row = data("rows")[place];
  if (!row) return section.replaceChildren(element("h2", { tabIndex: -1 }, "That row is not in this report"));
  const { question, plan, reason, ledger, outputs, failedStage, failure, calls } = data("details").rows[place];
  const explained = (name, kind) => (row[kind] ? [[name, `${row[kind]}. ${data("terms")[kind][row[kind]] ?? ""}`]] : []);

  const { tree, steps } = treeOf(ledger ?? [], calls);
  const mistake = firstMistake(row, steps);
  for (const { box } of steps.filter(({ held }) => held === false)) reveal(box, "doubted");
  if (mistake) reveal(mistake.box, "wrong");
  const list = element("ol", {}, ...calls.map((call) => callOf(call, !ledger && call[0] === failedStage?.name)));
  const allCalls = element("details", { open: !ledger }, element("summary", {}, `All ${calls.length}, as they ended`), list);

  const parts = {
    "What went wrong": row.error && facts([
      ...explained("step", "step"),
      ...whereAndHow(mistake, failedStage, list.querySelector(".wrong")),
      ...explained("error type", "error"),
    ]),
    "Why it is not verified": row.verification === "not verified" && doubtsIn(steps),
    Plan: plan ? element("pre", {}, plan) : reason && element("p", {}, `None: ${asText(reason)}. It was asked directly.`),
    Steps: steps.length && tree,
    "The program's other outputs":
      Object.keys(outputs).length && facts(Object.entries(outputs).map(([name, value]) => [name, asText(value)])),
    Calls: calls.length && allCalls,
  };
  section.replaceChildren(
    element("h2", { tabIndex: -1 }, row.shown ?? (question || row.word)),
    facts([
      ["program", `${row.program}, on ${row.model}`],
      ...(row.shown ? [["question", element("details", {}, element("summary", {}, "In full"), question)]] : []),
      ["true answer", asText(row.expected)],
      ["answer", answerOf(row)],
      ...explained("outcome", "outcome"),
      ...explained("verification", "verification"),
      ...(failure ? [["error", failure]] : []),
    ]),
    element("p", {}, element("a", { href: address("rows", { word: row.word }) }, "Compare this word across programs")),
    ...Object.entries(parts).flatMap(([title, part]) => (part ? [element("h3", {}, title), part] : [])),
  );
}
