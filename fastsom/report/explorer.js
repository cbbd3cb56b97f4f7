// The interactive map. Text from the user's file only ever goes into the page as textContent.
"use strict";

const data = JSON.parse(document.getElementById("map-data").textContent);
const byId = (id) => document.getElementById(id);
const canvas = byId("map");
const marker = byId("marker");
const unitCount = data.hits.length;
const bytes = Uint8Array.from(atob(data.weights), (character) => character.charCodeAt(0));
const weights = new Float32Array(bytes.buffer);
const EMPTY = "#f1f1f1";
// A map flatter than this, such as a chain, is stretched so that it stays visible.
const FLATTEST = 12;

let scaleX = 1;
let scaleY = 1;
let pinned = null;
let shown = null;

const least = (values) => values.reduce((a, b) => Math.min(a, b));
const most = (values) => values.reduce((a, b) => Math.max(a, b));
const margin = [0, 1].map((axis) => most(data.outline.map((corner) => corner[axis])) + 0.1);
const extent = [most(data.x) + 2 * margin[0], most(data.y) + 2 * margin[1]];

// Enough digits to tell apart values that differ by a thousandth of `span`.
function format(value, span = value) {
  const extra = Math.max(0, Math.log10(Math.abs(value / span)) || 0);
  return String(Number(value.toPrecision(Math.min(15, 4 + Math.floor(extra)))));
}

function element(tag, text, parent) {
  const node = document.createElement(tag);
  node.textContent = text;
  parent.append(node);
  return node;
}

function featureValue(feature, unit) {
  const { low, span } = data.features[feature];
  return low + span * weights[feature * unitCount + unit];
}

function continuous(values, ramp, meaning, low = least(values)) {
  const high = most(values);
  const place = (value) => (high > low ? (value - low) / (high - low) : 0.5);
  return {
    meaning,
    color: (unit) => ramp[Math.round(place(values[unit]) * (ramp.length - 1))],
    legend(box) {
      element("span", format(low, high - low), box);
      const bar = element("span", "", box);
      bar.className = "ramp";
      bar.style.background = `linear-gradient(to right, ${ramp.join(",")})`;
      element("span", format(high, high - low), box);
    },
  };
}

function categorical(groups, meaning, color) {
  return {
    meaning,
    color,
    legend(box) {
      for (const { name, color } of groups.slice(0, 40)) swatch(element("span", name, box), color);
      if (groups.length > 40) element("span", `and ${groups.length - 40} more`, box);
    },
  };
}

function swatch(node, color) {
  node.className = "keyed";
  node.style.setProperty("--key", color);
}

function makeView(name) {
  if (name === "u-matrix") {
    const meaning = "Mean distance to the neighbouring units. Light ridges part the clusters.";
    return continuous(data.u_matrix, data.ramps.cividis, meaning);
  }
  if (name === "hits") return continuous(data.hits, data.ramps.Blues, "Rows that each unit wins.", 0);
  if (name === "clusters") {
    const color = (unit) => data.clusters[data.cluster[unit]].color;
    return categorical(data.clusters, "Connected groups of similar units.", color);
  }
  if (name === "classes") {
    const meaning = "The classes of each unit's rows. Grey units win no row.";
    return { ...categorical(data.classes, meaning, () => EMPTY), slices: true };
  }
  const values = data.hits.map((_, unit) => featureValue(Number(name), unit));
  return continuous(values, data.ramps.viridis, `${data.features[name].name}, in the file's units.`);
}

function corners(unit) {
  return data.outline.map(([x, y]) => [
    (data.x[unit] + margin[0] + x) * scaleX,
    (data.y[unit] + margin[1] + y) * scaleY,
  ]);
}

// Fills a cell with one band for each class, as wide as its share of the unit's rows.
function classBands(pen, unit, points) {
  const counts = data.class_counts[unit];
  if (counts.length < 2) return counts.length ? data.classes[counts[0][0]].color : EMPTY;
  const sides = points.map(([x]) => x);
  const bands = pen.createLinearGradient(least(sides), 0, most(sides), 0);
  let sum = 0;
  for (const [code, count] of counts) {
    bands.addColorStop(sum / data.hits[unit], data.classes[code].color);
    sum += count;
    bands.addColorStop(sum / data.hits[unit], data.classes[code].color);
  }
  return bands;
}

function draw() {
  const view = makeView(document.body.dataset.view);
  const room = byId("map-column").clientWidth;
  const slope = Math.min(Math.max(extent[1] / extent[0], 1 / FLATTEST), FLATTEST);
  const width = Math.min(room, Math.max(320, 0.72 * innerHeight) / slope, 110 * extent[0]);
  const height = width * slope;
  [scaleX, scaleY] = [width / extent[0], height / extent[1]];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  [canvas.style.width, canvas.style.height] = [`${width}px`, `${height}px`];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (let unit = 0; unit < unitCount; unit++) {
    const points = corners(unit);
    pen.fillStyle = view.slices ? classBands(pen, unit, points) : view.color(unit);
    pen.strokeStyle = scaleX > 12 ? "#fff" : pen.fillStyle;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.closePath();
    pen.fill();
    pen.stroke();
  }
  byId("legend").replaceChildren();
  view.legend(byId("legend"));
  byId("meaning").textContent = view.meaning;
  mark();
}

function switchTo(name) {
  document.body.dataset.view = name;
  for (const button of document.querySelectorAll("#views button")) {
    button.setAttribute("aria-pressed", button.value === name);
  }
  byId("feature").value = data.features[name] ? name : "";
  draw();
}

function mark() {
  marker.setAttribute("points", shown === null ? "" : corners(shown).join(" "));
  marker.classList.toggle("pinned", shown === pinned);
}

function fillTable(id, rows) {
  const body = byId(id).tBodies[0];
  body.replaceChildren();
  return rows.map((cells) => {
    const row = body.insertRow();
    return cells.map((cell) => element("td", cell, row));
  });
}

function show(unit) {
  if (unit !== null && unit !== shown) describe(unit);
  shown = unit ?? shown;
  mark();
}

function describe(unit) {
  const hits = data.hits[unit];
  const place = `row ${Math.floor(unit / data.cols)}, column ${unit % data.cols}`;
  byId("unit").hidden = false;
  byId("unit-title").textContent = `Unit ${unit}: ${place}`;
  const facts = [
    ["Rows", hits.toLocaleString("en")],
    ["Cluster", data.cluster[unit]],
    ["U-matrix", format(data.u_matrix[unit])],
  ];
  fillTable("unit-facts", facts);
  const counts = (data.class_counts[unit] ?? []).slice(0, 12);
  const lines = counts.map(([code, count]) => [data.classes[code].name, count.toLocaleString("en")]);
  fillTable("unit-classes", lines).forEach(([cell], line) => {
    swatch(cell, data.classes[counts[line][0]].color);
  });
  const values = data.features.map(({ name, span }, feature) => {
    return [name, format(featureValue(feature, unit), span), ""];
  });
  fillTable("unit-values", values).forEach(([, , cell], feature) => {
    element("meter", "", cell).value = weights[feature * unitCount + unit];
  });
  const rows = data.rows.slice(data.row_starts[unit], data.row_starts[unit + 1]);
  fillTable("unit-rows", rows);
  const all = hits ? `The rows of unit ${unit}, nearest first.` : `Unit ${unit} wins no row.`;
  const some = `The ${rows.length} nearest of the ${hits.toLocaleString("en")} rows of unit ${unit}.`;
  byId("rows-note").textContent = rows.length < hits ? `${some} rows.csv has them all.` : all;
}

// The cell under a point belongs to the nearest unit, on both kinds of grid.
function unitAt(event) {
  const box = canvas.getBoundingClientRect();
  const x = (event.clientX - box.left) / scaleX - margin[0];
  const y = (event.clientY - box.top) / scaleY - margin[1];
  const distance = (unit) => (data.x[unit] - x) ** 2 + (data.y[unit] - y) ** 2;
  let nearest = 0;
  for (let unit = 1; unit < unitCount; unit++) {
    if (distance(unit) < distance(nearest)) nearest = unit;
  }
  return nearest;
}

function pin(unit) {
  pinned = unit;
  show(unit);
}

function step(event) {
  const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.cols, ArrowDown: data.cols };
  if (event.key === "Escape") pin(null);
  if (!(event.key in moves)) return;
  event.preventDefault();
  const unit = shown === null ? 0 : shown + moves[event.key];
  if (unit >= 0 && unit < unitCount) pin(unit);
}

// Looks for a row's number or one of its texts, such as an id: first whole, then in part.
function find(event) {
  const wanted = event.target.value.trim().toLowerCase();
  const search = (matches) =>
    data.rows.findIndex((row) =>
      row.slice(0, data.searched).some((cell) => matches(cell.toLowerCase())),
    );
  let index = data.rows.findIndex((row) => row[0] === wanted);
  if (index < 0) index = search((cell) => cell === wanted);
  if (index < 0 && isNaN(wanted)) index = search((cell) => cell.includes(wanted));
  byId("found").textContent = wanted && index < 0 ? "Not among the rows on this page." : "";
  if (!wanted || index < 0) return pin(null);
  const unit = data.row_starts.findIndex((start) => start > index) - 1;
  shown = null;
  pin(unit);
  byId("unit-rows").tBodies[0].rows[index - data.row_starts[unit]].className = "found";
}

canvas.addEventListener("pointermove", (event) => pinned === null && show(unitAt(event)));
canvas.addEventListener("click", (event) => {
  const unit = unitAt(event);
  show(unit);
  pin(unit === pinned ? null : unit);
});
canvas.addEventListener("keydown", step);
byId("views").addEventListener("click", ({ target }) => {
  if (target.tagName === "BUTTON") switchTo(target.value);
});
byId("feature").addEventListener("change", ({ target }) => switchTo(target.value || "u-matrix"));
byId("search").addEventListener("input", find);
addEventListener("resize", draw);
switchTo("u-matrix");
show(data.hits.indexOf(most(data.hits)));
