// Building the page. Every string becomes a text node or an attribute's value, and never markup.
'use strict';

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The page's policy forbids style attributes, but not the style object.
    if (name === 'style') Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// What has not changed is left alone, so that it keeps its selection and focus.
function show(id, ...children) {
  const place = byId(id);
  const next = filled(place.cloneNode(), {}, children);
  if (!next.isEqualNode(place)) place.replaceChildren(...next.childNodes);
}

const quiet = (...text) => html('span', {class: 'quiet'}, text);
const remark = (...text) => html('p', {class: 'quiet'}, text);
const badge = (tone, text) => html('span', {class: `badge ${tone}`}, text);
const swatch = (colour) => html('span', {class: 'swatch', style: {background: colour}});

// A column is [heading, a function from a row to its cell, the cell's class].
function table(columns, rows) {
  const line = (tag, content) =>
    html('tr', {}, columns.map((column) => html(tag, {class: column[2] ?? ''}, content(column))));
  return html('table', {}, line('th', ([heading]) => heading), rows.map((row) => line('td', ([, cell]) => cell(row))));
}

const rounded = (number) => number.toLocaleString('en', {maximumSignificantDigits: 3});
const countText = (number) => Math.round(number).toLocaleString('en');
const counted = (number, noun) => `${countText(number)} ${noun}${number === 1 ? '' : 's'}`;

function sizeText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${rounded(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function durationText(seconds) {
  if (seconds === 0) return '0 s';
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's'], [1e-3, 'ms']];
  const [length, name] = units.find(([least]) => seconds >= least) ?? [1e-6, 'µs'];
  return `${rounded(seconds / length)} ${name}`;
}

// The address is made whole, because fetch() refuses one that inherits a user and password from the page's.
async function ask(path) {
  const reply = await fetch(location.origin + path, {cache: 'no-store', signal: AbortSignal.timeout(10000)});
  if (!reply.ok) throw new Error((await reply.text()).trim() || `HTTP ${reply.status}`);
  return reply.json();
}

