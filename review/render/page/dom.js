// Builds elements and writes figures. Strings become text nodes, never markup.

const data = JSON.parse(document.getElementById('data').textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const COLOURS = 8;
const colour = index => `--colour: var(--c${index % COLOURS});`;
// An event that never ended has no verdict.
const verdictColour = verdict => colour(Object.keys(data.verdicts).indexOf(verdict === 'stuck' ? 'unknown' : verdict));
const swatch = style => html('span', {class: 'swatch', style});
const note = text => html('p', {class: 'note'}, text);

const countText = count => Math.round(count).toLocaleString('en-US');
const plural = (count, noun) => `${countText(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
const timeText = us => new Date(Math.floor(us / 1000)).toISOString().slice(0, 23).replace('T', ' ');

function usText(us) {
  if (us == null) return '-';
  const [value, unit] = us >= 999500 ? [us / 1e6, 's'] : us >= 999.5 ? [us / 1e3, 'ms'] : [us, 'us'];
  return `${value.toFixed(value >= 99.95 && unit === 'us' ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

function shareText(part, whole) {
  if (!(whole > 0)) return '-';
  return part > 0 && part < whole / 200 ? '<1%' : `${Math.round(100 * part / whole)}%`;
}

// `columns` are [heading, class]; a row is its cells.
function table(columns, rows) {
  const line = (tag, cells) =>
    html('tr', {}, cells.map((cell, i) => html(tag, {class: columns[i][1] ?? ''}, cell)));
  const headings = columns.map(([heading]) => heading);
  return html('table', {},
    headings.some(Boolean) && html('thead', {}, line('th', headings)),
    html('tbody', {}, rows.map(cells => line('td', cells))));
}

// `parts` are {name, us, style}.
function bar(parts, whole) {
  return html('div', {class: 'bar'}, parts.filter(part => part.us > whole / 500).map(part =>
    html('span', {
      style: `${part.style} width: ${100 * part.us / whole}%`,
      title: `${part.name}: ${shareText(part.us, whole)}`,
    })));
}

// Buttons in a section's title. The first is chosen at once.
function tabs(section, labels, choose) {
  const buttons = Object.entries(labels).map(([key, label]) => html('button', {
    onclick: event => {
      for (const button of buttons) button.setAttribute('aria-pressed', button === event.target);
      choose(key);
    },
  }, label));
  section.querySelector('.title').append(html('div', {class: 'tabs'}, buttons));
  buttons[0].click();
}

// A chart whose vertical axis is a latency, on a logarithmic scale.
function latencyChart(label, height, lowUs, highUs) {
  const box = {left: 52, right: 1160, top: 8, bottom: height - 22};
  const low = Math.floor(Math.log10(Math.max(lowUs, 0.01)));
  const high = Math.max(Math.log10(highUs) + 0.15, low + 1);
  const y = us => box.bottom - (box.bottom - box.top) * Math.max(Math.log10(us) - low, 0) / (high - low);
  const x = share => box.left + (box.right - box.left) * share;
  const node = svg('svg', {viewBox: `0 0 1200 ${height}`, role: 'img', 'aria-label': label});
  for (let power = low; power <= high; ++power) {
    const at = y(10 ** power);
    node.append(
      svg('line', {x1: box.left, x2: box.right, y1: at, y2: at}),
      svg('text', {x: box.left - 8, y: at + 4, 'text-anchor': 'end'},
        usText(10 ** power).replace(/(\.\d*[1-9])0 |\.0+ /, '$1 ')));
  }
  const tick = (share, text) => node.append(
    svg('line', {x1: x(share), x2: x(share), y1: box.top, y2: box.bottom + 4}),
    svg('text', {x: x(share), y: height - 4, 'text-anchor': 'middle'}, text));
  return {node, x, y, tick};
}

