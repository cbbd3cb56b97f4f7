// Finds rows by their number, or by a text or id: whole matches first, then those in part.

import { cellOf, columns, held, isHeld, once, rowCount, unitOf } from "./data.js";
import { choose, state, watch } from "./state.js";
import { byId, whole } from "./text.js";

const plain = (text) => text.trim().toLowerCase();
const searched = columns
  .filter((column) => column.searched)
  .map((column) => ({ column, keys: once(() => (column.texts ?? column.cells)().map(plain)) }));

// CRC-32, as zlib has it.
function checksum(text) {
  let sum = -1;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

// Each row once, with its best match. A match without a column is by number.
function matchesOf(wanted) {
  const [exact, partial] = [[], []];
  if (!wanted) return [];
  const number = /^(?:row |#)?([1-9][\d,]*)$/.exec(wanted)?.[1].replaceAll(",", "");
  if (number <= rowCount) exact.push({ row: number - 1 });
  for (const { column, keys } of searched) {
    keys().forEach((key, place) => {
      if (!key.includes(wanted)) return;
      (key === wanted ? exact : partial).push({ row: column.texts ? place : held[place], column });
    });
    const sum = checksum(wanted);
    column.checksums?.forEach((it, row) => {
      if (it === sum && !isHeld(row)) exact.push({ row, column });
    });
  }
  const seen = new Uint8Array(rowCount);
  return exact.concat(partial).filter(({ row }) => !seen[row]++);
}

let last = { wanted: "", matches: [] };

function matchesFor(query) {
  const wanted = plain(query);
  if (wanted !== last.wanted) last = { wanted, matches: matchesOf(wanted) };
  return last.matches;
}

function goTo(query, step) {
  const matches = matchesFor(query);
  if (!matches.length) return choose([], { query });
  const match = (step + matches.length) % matches.length;
  const { row } = matches[match];
  choose(unitOf(row) < 0 ? [] : [unitOf(row)], { query, match, row, list: "chosen" });
}

function describeMatch({ row, column }) {
  const place = unitOf(row) < 0 ? "which is on no unit" : `on unit ${unitOf(row)}`;
  if (!column) return `Row number ${row + 1}, ${place}.`;
  const [text, wanted] = [cellOf(column, row) ?? state.query.trim(), plain(state.query)];
  const start = Math.max(0, text.toLowerCase().indexOf(wanted) - 30);
  const end = start + wanted.length + 60;
  const excerpt = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
  const lead = plain(text) === wanted ? "" : "In part: ";
  const is = column.checksums && !isHeld(row) ? "has the checksum of" : "is";
  return `${lead}${column.name || "The name"} ${is} “${excerpt}” in row ${row + 1}, ${place}.`;
}

function renderSearch() {
  const matches = matchesFor(state.query);
  const partly = searched.some(({ column }) => !column.texts) && held.length < rowCount;
  const none = `No row matches.${partly ? " Try the whole id, or the row's number." : ""}`;
  if (byId("search").value !== state.query) byId("search").value = state.query;
  byId("search-result").hidden = !plain(state.query);
  byId("found").textContent = matches.length ? describeMatch(matches[state.match]) : none;
  byId("matches").hidden = matches.length < 2;
  byId("match-place").textContent =
    `${whole(state.match + 1)} of ${whole(matches.length)}${partly ? " or more" : ""} matches`;
}

export function setUpSearch() {
  const step = (by) => goTo(state.query, state.match + by);
  byId("search").addEventListener("input", ({ target }) => goTo(target.value, 0));
  byId("search").addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") step(shiftKey ? -1 : 1);
  });
  byId("match-back").addEventListener("click", () => step(-1));
  byId("match-on").addEventListener("click", () => step(1));
  watch(["query", "match"], renderSearch);
}
