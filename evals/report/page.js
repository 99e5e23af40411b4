// The address alone says what is shown: #VIEW?NAME=VALUE. Controls change the address, and show() follows it.
// Text reaches the page through append() alone, so it is never parsed as HTML.

const PAGE_SIZE = 50;
const OF_A_RUN = ["model", "data", "program"];
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const parsed = {};
const data = (name) => (parsed[name] ??= JSON.parse(byId(`${name}-data`).textContent));
const views = all("[data-view]");
const filters = all("select");
let shownView = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

function address(view, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "")).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

function asked() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(query)) };
}

// The list of rows

const folded = (text) => (text ?? "").normalize().toLowerCase();

function matchingRows(values) {
  const runs = values.runs && new Set(values.runs.split("."));
  const names = filters.map(({ id }) => id).filter((name) => !(runs && OF_A_RUN.includes(name)));
  const wanted = names.concat("word").filter((name) => values[name]);
  const search = folded(values.search).trim();
  const rows = data("rows");
  const among = values.counted ? (data("counted")[values.counted] ?? []) : [...rows.keys()];
  const places = among.filter((place) => {
    const row = rows[place];
    const found = !search || folded(row.word).includes(search) || folded(row.answer).includes(search);
    return found && (!runs || runs.has(row.run)) && wanted.every((name) => row[name] === values[name]);
  });
  return values.word ? places.sort((a, b) => rows[a].task.localeCompare(rows[b].task)) : places;
}

function answerOf(row) {
  if (!row.parts) return row.answer ?? "(none)";
  const [before, wrong, after] = row.parts;
  return element("span", {}, before, element("mark", {}, wrong || "∅"), after);
}

function term(kind, value) {
  return value ? element("span", { title: data("terms")[kind][value] ?? "" }, value) : "";
}

function lineOf(place) {
  const row = data("rows")[place];
  const word = element("a", { href: address("row", { key: row.key }) }, row.shown ?? row.word);
  const terms = ["outcome", "verification", "step", "error"].map((kind) => term(kind, row[kind]));
  const cells = [word, row.expected, answerOf(row), row.program, row.task, ...terms, row.model];
  const isLong = (cell) => (cell.textContent ?? cell).length > 30;
  return element("tr", {}, ...cells.map((cell) => element("td", { className: isLong(cell) ? "long" : "whole" }, cell)));
}

function showRows(values) {
  for (const select of filters) {
    if (select.length === 1) {
      const choices = new Set(data("rows").map((row) => row[select.id]));
      for (const choice of choices) if (choice) select.add(new Option(choice, choice));
    }
    select.value = values[select.id] ?? "";
  }
  if (byId("search").value !== (values.search ?? "")) byId("search").value = values.search ?? "";
  byId("counted").hidden = !values.counted;
  byId("one-word").hidden = !values.word;
  byId("one-word").querySelector("b").textContent = values.word ?? "";

  const matching = matchingRows(values);
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, parseInt(values.page) || 1));
  const start = (page - 1) * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map(lineOf));
  const none = values.counted && !data("counted")[values.counted] ? "Those rows are not in this report" : "No rows match";
  for (const output of all(".pager output")) {
    output.value = shown.length ? `${start + 1} to ${start + shown.length} of ${matching.length} rows` : none;
  }
  for (const button of all(".pager button")) {
    const next = page + Number(button.dataset.step);
    button.ariaDisabled = next < 1 || next > pages; // a disabled one would lose the focus
    button.onclick = () => {
      if (button.ariaDisabled === "true") return;
      location.hash = address("rows", { ...values, page: next });
      document.querySelector(".pager").scrollIntoView({ block: "nearest" });
    };
  }
}

// The address names the runs that it shows. A larger report has other runs, and may call these by other names.
function withValue(name, value) {
  const { values } = asked();
  const choices = Object.fromEntries(filters.map(({ id, value }) => [id, value]));
  const chosen = { ...values, ...choices, [name]: value, page: "", runs: OF_A_RUN.includes(name) ? "" : values.runs };
  const whose = Object.fromEntries([...OF_A_RUN, "runs"].map((one) => [one, chosen[one]]));
  const runs = new Set(matchingRows(whose).map((place) => data("rows")[place].run));
  return address("rows", { ...chosen, runs: [...runs].join(".") });
}
for (const select of filters) select.onchange = () => (location.hash = withValue(select.id, select.value));
byId("search").oninput = ({ target }) => {
  // Back undoes a search as a whole, not letter by letter.
  history[asked().values.search ? "replaceState" : "pushState"](null, "", withValue("search", target.value));
  show();
};

// Charts and views

function draw(box) {
  const spec = data("charts")[box.dataset.chart];
  const labels = Math.min(320, box.clientWidth * 0.4);
  const width = Math.min(640, box.clientWidth - labels - 40);
  for (const part of spec.layer ?? spec.spec?.layer ?? [spec]) {
    if (part.encoding.y.axis?.labelLimit) part.encoding.y.axis.labelLimit = labels;
  }
  (spec.spec ?? spec).width = width;
  // `ast` has Vega interpret its expressions, which the page's security policy would not let it compile.
  vegaEmbed(box, spec, { actions: false, renderer: "svg", ast: true });
}

function show() {
  const { view, values } = asked();
  const section = views.find((one) => one.dataset.view === view) ?? views[0];
  const name = section.dataset.view;
  for (const one of views) one.hidden = one !== section;
  for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (name === "rows") showRows(values);
  if (name === "row") showRow(section, values);
  all("[data-chart]:empty", section).forEach(draw);
  const left = all("a", section)[history.state?.link];
  if (left) {
    left.focus();
    scrollTo(0, history.state.scroll);
  } else if (shownView && shownView !== name) section.querySelector("h2").focus();
  shownView = name;
}

// Back returns to the link that was followed.
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  const [link, section] = [target.closest("a"), target.closest("[data-view]")];
  if (link && section) history.replaceState({ link: all("a", section).indexOf(link), scroll: scrollY }, "");
});

addEventListener("hashchange", show);
show();
