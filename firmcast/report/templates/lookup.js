// The firm look-up. Users' text only ever enters the page as text nodes.
const MATCHES_SHOWN = 8;
const BLUE = "#1f5fa8";
const [search, found, card] = ["search", "found", "firm"].map((id) => document.getElementById(id));

async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const index = unpack("index").then(({ firms }) => ({
  ...firms,
  text: firms.firm_id.map((id, firm) => fold(`${id} ${firms.name[firm] ?? ""}`)),
}));

function make(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function link(onclick, ...children) {
  return Object.assign(make("button", ...children), { className: "firm", onclick });
}

function table(rows) {
  const number = (value) => Object.assign(make("td", value), { className: "number" });
  return make("table", ...rows.map(([name, value]) => make("tr", make("td", name), number(value))));
}

const percent = (value) => `${value.toFixed(1)}%`;

function chart(past, ahead) {
  const points = ahead ? [...past, { year: ahead.year, value: ahead.forecast }] : past;
  const values = [0, ...points.map((point) => point.value), ahead?.low_95 ?? 0, ahead?.high_95 ?? 0];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [first, last] = [points[0].year, points.at(-1).year];
  const x = (year) => 22 + (256 * (year - first)) / (last - first || 1);
  const y = (value) => 100 - (82 * (value - low)) / (high - low || 1);
  const line = (from, to, more) => {
    const path = `M${x(from.year)},${y(from.value)}L${x(to.year)},${y(to.value)}`;
    return shape("path", { d: path, stroke: BLUE, "stroke-width": 1.6, ...more });
  };
  const label = (year, height, text) => shape("text", { x: x(year), y: height, "text-anchor": "middle" }, text);
  const parts = [shape("path", { d: `M4,${y(0)}H296`, stroke: "#d8dde4" })];
  for (const level of ahead?.low_80 == null ? [] : [95, 80]) {
    const [from, to] = ["low", "high"].map((end) => ({ year: last, value: ahead[`${end}_${level}`] }));
    parts.push(line(from, to, { "stroke-width": 14, opacity: 0.18 }));
  }
  points.forEach((point, i) => {
    const isForecast = i === past.length;
    if (i) parts.push(line(points[i - 1], point, isForecast ? { "stroke-dasharray": 3 } : {}));
    parts.push(
      shape("circle", { cx: x(point.year), cy: y(point.value), r: 3, fill: isForecast ? "#d9822b" : BLUE }),
      label(point.year, y(point.value) - 7, point.value.toFixed(Math.abs(point.value) < 100 ? 1 : 0)),
      label(point.year, 118, point.year),
    );
  });
  return shape("svg", { viewBox: "0 0 300 122", role: "img", "aria-label": "History and forecast" }, ...parts);
}

function reasons(rows, target, heading) {
  const own = rows("drivers").filter((row) => row.target === target);
  const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
  return own.length ? [make("small", heading), table(own.map((row) => [row.driver, signed(row.contribution)]))] : [];
}

function whyNot(rows, target) {
  return rows("skipped").filter((row) => row.target === target).map((row) => make("p", `No forecast: ${row.reason}.`));
}

function returnPanel(rows, target) {
  const ahead = rows("forecasts").find((row) => row.target === target);
  const past = rows("history")
    .map((row) => ({ year: row.year, value: row[target] }))
    .filter((point) => point.value !== null && !(point.year >= ahead?.year));
  const title = target.toUpperCase() + (ahead ? ` ${ahead.year}: ${percent(ahead.forecast)}` : "");
  const panel = make("div", make("h4", title), ...whyNot(rows, target));
  if (ahead?.low_80 != null) {
    panel.append(make("p", `80% interval ${percent(ahead.low_80)} to ${percent(ahead.high_80)}`));
  }
  if (ahead?.loss_probability != null) panel.append(make("p", `Chance of a loss ${percent(ahead.loss_probability)}`));
  if (past.length || ahead) panel.append(chart(past, ahead));
  panel.append(...reasons(rows, target, "Main reasons for the change, in points"));
  return panel;
}

function failurePanel(rows) {
  const risks = rows("risks");
  const panel = make("div", make("h4", "Risk of failure"), ...whyNot(rows, "failure"));
  const status = { in_failure: "Already in failure: two loss years in a row.", bankrupt: "Declared bankrupt." };
  if (risks.length && risks[0].status !== "scored") {
    panel.append(make("p", status[risks[0].status]));
  } else {
    const risk = (row) => `${row.probability === null ? "" : `${percent(row.probability)}, `}rank ${row.risk_rank}`;
    panel.append(table(risks.map((row) => [`within ${row.horizon} year${row.horizon > 1 ? "s" : ""}`, risk(row)])));
  }
  panel.append(...reasons(rows, "failure", "Main reasons, in log-odds: + raises the risk"));
  return risks.length || whyNot(rows, "failure").length ? panel : "";
}

let wanted;

async function show(firm) {
  wanted = firm;
  const [firms, part] = await Promise.all([index, unpack(`part-${Math.floor(firm / FIRMS_PER_PART)}`)]);
  if (wanted !== firm) return;
  const rows = (name) => {
    const row = (i) => Object.fromEntries(Object.entries(part[name]).map(([column, values]) => [column, values[i]]));
    return (part[name]?.firm ?? []).flatMap((owner, i) => (owner === firm ? [row(i)] : []));
  };
  const [id, name] = [firms.firm_id[firm], firms.name[firm]];
  const about = [name && id, rows("firms")[0].industry].filter(Boolean).join(" · ");
  const panels = make("div", returnPanel(rows, "roa"), returnPanel(rows, "roe"), failurePanel(rows));
  panels.className = "panels";
  card.replaceChildren(make("h3", name ?? id, " ", make("small", about)), panels);
}

async function find() {
  const firms = await index;
  const typed = search.value.trim();
  const words = fold(typed).split(/\s+/);
  const exact = firms.firm_id.indexOf(typed);
  const matches = exact < 0 ? [] : [exact];
  for (let firm = 0; typed && firm < firms.text.length && matches.length <= MATCHES_SHOWN; firm++) {
    if (firm !== exact && words.every((word) => firms.text[firm].includes(word))) matches.push(firm);
  }
  const choice = (firm) => {
    const choose = () => (found.replaceChildren(), show(firm));
    return link(choose, firms.name[firm] ?? "", " ", make("small", firms.firm_id[firm]));
  };
  found.replaceChildren(...(matches.length > 1 ? matches.slice(0, MATCHES_SHOWN).map(choice) : []));
  if (matches.length > MATCHES_SHOWN) found.append(make("small", "There are more: keep typing."));
  if (typed && !matches.length) found.append(make("small", "No firm has this name or id."));
  wanted = undefined;
  if (matches.length === 1 || exact >= 0) show(matches[0]);
  else card.replaceChildren();
}

search.oninput = find;
search.onkeydown = (event) => event.key === "Enter" && found.querySelector("button")?.click();
if (search.value) find();

for (const grid of document.querySelectorAll("figure table")) {
  if (grid.rows[0].cells[0]?.textContent !== "firm") continue;
  for (const cell of grid.querySelectorAll("td:first-child")) {
    const id = cell.textContent;
    const open = async () => {
      await show((await index).firm_id.indexOf(id));
      search.scrollIntoView();
    };
    cell.replaceChildren(link(open, id));
  }
}
