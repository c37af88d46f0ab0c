"use strict";
// The look-up tables. A user's text is only ever set as textContent, so it stays text.

const PAGE = 20; // rows shown until the reader asks for all

const digits = (least, most = least) =>
  new Intl.NumberFormat("en-GB", { minimumFractionDigits: least, maximumFractionDigits: most });
const [whole, one, two] = [digits(0), digits(1), digits(2)];
const FORMATS = {
  count: (value) => whole.format(value),
  amount: (value) => (Math.abs(value) < 100 ? two : whole).format(value),
  ratio: (value) => two.format(value),
  percent: (value) => one.format(100 * value) + "%",
};

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

// On a phone each row is a card, and each cell needs its heading beside it.
function labelCells(table) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
  for (const row of table.tBodies[0].rows) {
    [...row.cells].forEach((cell, place) => (cell.dataset.label = headings[place]));
  }
  table.classList.add("labelled");
}

// A figure with its bounds is marked where those lie wholly on one side of the aim.
function fill(cell, [value, low, high], format, aim) {
  const show = (number) => (number === null ? "–" : FORMATS[format](number));
  if (low === undefined || low === null || high === null) {
    cell.textContent = show(value);
    return;
  }
  const mark = high < aim ? "▼ " : low > aim && format === "ratio" ? "▲ " : "";
  add(cell, mark ? "b" : "span", mark + show(value) + " ").className = mark ? "bad" : "";
  add(cell, "small", `[${show(low)}, ${show(high)}]`);
}

function setUp(box) {
  const data = JSON.parse(box.querySelector("script").textContent);
  const [choice, factor, search, more, table, status] = [
    ".choice", ".factor", ".search", ".more", "table", ".status",
  ].map((selector) => box.querySelector(selector));
  let sortedBy = null; // a place among the figures; null is the factor's own order
  let sign = 1;
  let showsAll = false;

  data.choices.forEach((name) => add(choice, "option", name));
  data.factors.forEach(({ name }) => add(factor, "option", name));
  factor.selectedIndex = Math.max(data.factors.findIndex(({ name }) => name === data.first), 0);

  const starts = data.cells.map((_, k) => data.cells.slice(0, k).reduce((sum, c) => sum + c.width, 0));
  const headings = ["Level", ...data.cells.map((cell) => cell.heading)].map((text, k) => {
    const heading = add(table.tHead.rows[0], "th");
    const place = k ? starts[k - 1] : null;
    add(heading, "button", text).onclick = () => {
      sign = sortedBy === place ? -sign : 1;
      sortedBy = place;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      draw();
    };
    return heading;
  });

  function compare(first, second) {
    if (sortedBy === null) return sign * (first.order - second.order);
    const [a, b] = [first.figures[sortedBy], second.figures[sortedBy]];
    return (a === null) - (b === null) || sign * (a - b);
  }

  function draw() {
    const { name, levels, figures, left_out: leftOut } = data.factors[factor.selectedIndex];
    const wanted = search.value.trim().toLowerCase();
    const rows = levels
      .map((level, order) => ({ level, order, figures: figures[choice.selectedIndex][order] }))
      .filter(({ level }) => level.toLowerCase().includes(wanted))
      .sort(compare);
    const shown = showsAll ? rows : rows.slice(0, PAGE);
    table.caption.textContent = `${data.choices[choice.selectedIndex]}, by ${name}`;
    table.tBodies[0].replaceChildren();
    for (const row of shown) {
      const line = add(table.tBodies[0], "tr");
      add(add(line, "th"), "bdi", row.level);
      data.cells.forEach(({ format, width }, k) =>
        fill(add(line, "td"), row.figures.slice(starts[k], starts[k] + width), format, data.aim));
    }
    labelCells(table);
    more.hidden = shown.length === rows.length;
    status.textContent = `${shown.length} of ${levels.length} levels.`
      + (leftOut ? ` The workbook has ${leftOut} smaller ones too.` : "")
      + " Levels with under five rows are left out.";
  }

  choice.onchange = search.oninput = draw;
  factor.onchange = () => { search.value = ""; showsAll = false; draw(); };
  more.onclick = () => { showsAll = true; draw(); };
  box.hidden = false;
  draw();
}

document.querySelectorAll(".table table").forEach(labelCells);
document.querySelectorAll(".lookup").forEach(setUp);
