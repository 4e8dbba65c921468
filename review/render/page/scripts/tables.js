// Tables, and the bars within them.

/**
 * @typedef {[heading: string, kind?: 'number' | 'name' | 'text' | 'code' | 'share']} Column
 * A name, a text or code wraps. A share is a bar, which a narrow screen goes without.
 */

/**
 * A cell that is null is unknown, and shows a dash. A column with nothing known is left out.
 * @param {Column[]} columns
 * @param {Child[][]} rows
 * @returns {Child}
 */
function table(columns, rows) {
  if (rows.length === 0) return null;
  const shown = [...columns.keys()].filter(i => rows.some(cells => flattened(cells[i]).length > 0));
  /** @type {(tag: 'th' | 'td', cells: Child[]) => HTMLElement} */
  const line = (tag, cells) => html('tr', {}, shown.map(i =>
    html(tag, {class: columns[i][1] ?? ''}, cells[i] === null ? dim('-') : cells[i])));
  const headings = columns.map(([heading]) => heading);
  return html('div', {class: 'scroll'}, html('table', {},
    headings.some(Boolean) && html('thead', {}, line('th', headings)),
    html('tbody', {}, rows.map(cells => line('td', cells)))));
}

/** @type {(facts: Facts) => Child} */
const factList = facts => facts.length > 0 &&
  html('dl', {}, facts.map(([name, value]) => [html('dt', {}, name), html('dd', {}, value)]));

/**
 * @param {{name: string, style: string, amount: number}[]} parts
 * @param {number} whole
 * @returns {HTMLElement}
 */
function bar(parts, whole) {
  return html('div', {class: 'bar'}, parts.filter(part => whole > 0 && part.amount > whole / 500).map(part =>
    html('span', {
      style: `${part.style} width: ${100 * part.amount / whole}%`,
      title: `${part.name}: ${shareText(part.amount, whole)}`,
    })));
}

/** @type {(states: States, whole: number) => HTMLElement} */
const statesBar = (states, whole) => bar(states.map((amount, i) => ({...THREAD_STATES[i], amount})), whole);

/** @type {(label: string) => Column[]} */
const percentileColumns = label =>
  ['p50', 'p99', 'max'].map(heading => [`${label} ${heading}`.trim(), 'number']);

/** @type {(figures: ?Figures) => Child[]} */
const percentileCells = figures =>
  figures ? [figures.p50, figures.p99, figures.max].map(usText) : [null, null, null];
