// Elements, numbers and colours. Whatever comes from the data is only ever set as text.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const {machine, run} = data;

const WAITING = 4, GREY = "#aab3c3";
const KINDS = [
  ["matrix unit", "#3b7de0"], ["vector work", "#2bab7c"], ["transfers", "#f0982e"],
  ["other work", "#a184dd"], ["waiting", "#8f9ab070"],
].map(([name, colour]) => ({name, colour}));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "tip") node.tip = value;
    else if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const section = (id, title, width, note, ...children) =>
  html("section", {id, class: width}, html("h2", {}, title), html("p", {}, note), children);
const key = (colour, name) =>
  html("span", {class: "key"}, html("i", {style: `background:${colour}`}), name);
const figure = (name, value, note) => html("div", {class: "figure"}, name, html("b", {}, value), note);

// Buttons of which one is pressed, above what `draw` makes of that choice.
function chooser(names, first, draw, ...beside) {
  const view = html("div", {});
  const choose = (index) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    view.replaceChildren(html("div", {}, draw(index)));
  };
  const buttons = names.map((name, i) => html("button", {onclick: () => choose(i)}, name));
  choose(first);
  return [html("div", {class: "bar"}, buttons, beside), view];
}

// A heading that starts with # is of numbers, and one that starts with * takes the spare room.
function table(headings, rows, attributesOf = () => ({})) {
  const classes = headings.map((text) => ({"#": "number", "*": "wide"})[text[0]] ?? "");
  const line = (tag, cells, attributes) =>
    html("tr", attributes, cells.map((cell, i) => html(tag, {class: classes[i]}, cell)));
  return html("div", {class: "scroll"}, html("table", {},
    line("th", headings.map((text) => text.replace(/^[#*]/, "")), {}),
    rows.map((cells, i) => line("td", cells, attributesOf(i)))));
}

// A node's `tip` is its text, or a function of the pointer's event that gives it.
document.addEventListener("pointermove", (event) => {
  const box = document.getElementById("tip"), {tip} = event.target;
  box.textContent = (typeof tip === "function" ? tip(event) : tip) ?? "";
  box.hidden = !box.textContent;
  box.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${Math.min(event.clientY + 16, innerHeight - box.offsetHeight - 4)}px`;
});

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const range = (count) => Array.from({length: count}, (_, i) => i);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const time = (us) => us < 1e4 ? `${rounded(us, 4)} µs` : `${rounded(us / 1e3, 4)} ms`;
const rate = (gb) => gb < 1e4 ? `${rounded(gb, 4)} GB/s` : `${rounded(gb / 1e3)} TB/s`;

function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${rounded(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const DIGITS = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"]
  .forEach((letter, value) => { DIGITS[letter.charCodeAt(0)] = value; });
const digitAt = (series, index) => DIGITS[series.charCodeAt(index)];

// Neighbouring numbers get hues that are far apart.
const pastel = (index) => `hsl(${(210 + index * 137.5) % 360} 62% 79%)`;

const HEAT = [[170, 184, 206], [250, 208, 90], [246, 150, 56], [238, 92, 66], [226, 48, 104]];
function heat(share) {
  const at = Math.min(share, 0.9999) * (HEAT.length - 1), low = Math.floor(at);
  return `rgb(${HEAT[low].map((part, i) => part + (HEAT[low + 1][i] - part) * (at - low))})`;
}

// A load is its share of the whole run, and a digit for each period.
function busyShare(load, [start, end]) {
  if (!load) return 0;
  if (start <= 0 && end >= run.us) return load[0];
  let busy = 0;
  for (let i = Math.floor(start / run.period_us); i * run.period_us < end && i < load[1].length; i++)
    busy += digitAt(load[1], i) / 63 *
      (Math.min(end, (i + 1) * run.period_us) - Math.max(start, i * run.period_us));
  return busy / (end - start || 1);
}

// Cores and nodes are numbered with the first dimension fastest.
function placeOf(number, sizes) {
  return sizes.map((size, d) => Math.floor(number / product(sizes.slice(0, d))) % size);
}
const coreCoordinates = (core) => placeOf(core, machine.grid);
const coreName = (core) => `core (${coreCoordinates(core).join(", ")})`;
