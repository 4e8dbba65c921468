// The cells of the heat map. Their number is bounded, however many events there were.

const HEAT_SHADES = 12;
const NARROWEST_CELL_PX = 6;

/**
 * @typedef {object} Cell
 * @property {number} column
 * @property {number} lowUs
 * @property {number} highUs
 * @property {number} count
 * @property {Map<string, number>} verdicts How many of each, for slow records.
 * @property {Stretch} source The time that the slices which filled it cover.
 */

/**
 * Cells are no narrower than a summary's interval, which is all that the log knows.
 * @param {Slice[]} slices
 * @param {Stretch} view
 * @param {number} width
 * @returns {number}
 */
function heatColumns(slices, view, width) {
  const lengths = slices.map(([, from, to]) => to - from).sort((a, b) => a - b);
  const fitting = Math.round((view.to - view.from) / (lengths[lengths.length >> 1] ?? 0));
  return Math.max(1, Math.min(Math.floor(width / NARROWEST_CELL_PX), fitting));
}

/**
 * Shares each slice's counts among the columns that its time covers.
 * @param {{verdict: string, slices: Slice[]}[]} layers
 * @param {Stretch} view
 * @param {number} columns
 * @returns {Cell[]}
 */
function heatCells(layers, view, columns) {
  const rowsPerCell = data.rowsPerDoubling / 2;
  /** @type {(time: number) => number} */
  const place = time => (time - view.from) / (view.to - view.from) * columns;
  /** @type {Map<number, Cell>} */
  const cells = new Map();
  for (const {verdict, slices} of layers) {
    for (const slice of slices) {
      const [, from, to] = slice;
      const begin = Math.min(place(from), columns - 1e-6);
      const end = Math.max(place(to), begin + 1e-7);
      for (let column = Math.max(Math.floor(begin), 0); column < Math.min(end, columns); ++column) {
        const share = (Math.min(end, column + 1) - Math.max(begin, column)) / (end - begin);
        forEachRow(slice, (row, count) => {
          const lowest = row - row % rowsPerCell;
          const key = lowest * columns + column;
          const cell = cells.get(key) ?? {
            column, lowUs: rowStartUs(lowest), highUs: rowStartUs(lowest + rowsPerCell),
            count: 0, verdicts: new Map(), source: {from, to},
          };
          cells.set(key, cell);
          cell.count += count * share;
          cell.source = {from: Math.min(cell.source.from, from), to: Math.max(cell.source.to, to)};
          if (verdict) cell.verdicts.set(verdict, (cell.verdicts.get(verdict) ?? 0) + count * share);
        });
      }
    }
  }
  return [...cells.values()];
}

/** @type {(cell: Cell) => [string, number][]} The commonest first. */
const cellVerdicts = cell => [...cell.verdicts].sort((a, b) => b[1] - a[1]);

/** @type {(cells: Cell[]) => number} */
const fullestCount = cells => cells.reduce((count, cell) => Math.max(count, cell.count), 1);

/**
 * @param {LatencyChart} chart
 * @param {Cell[]} cells
 * @param {number} columns
 * @returns {SVGElement[]} One path for all the cells of each colour and shade.
 */
function heatPaths(chart, cells, columns) {
  const most = fullestCount(cells);
  /** @type {Map<string, string>} */
  const outlines = new Map();
  for (const cell of cells) {
    const [verdict] = cellVerdicts(cell)[0] ?? [];
    const faintest = verdict ? 0.35 : 0.16;
    const shade = Math.round(HEAT_SHADES * Math.log1p(cell.count) / Math.log1p(most)) / HEAT_SHADES;
    const style = `${verdict ? verdictColour(verdict) : '--colour: var(--heat);'} opacity: ${faintest + (1 - faintest) * shade}`;
    const [left, right, top, bottom] = [chart.x(cell.column / columns), chart.x((cell.column + 1) / columns),
      chart.y(cell.highUs), chart.y(cell.lowUs)].map(Math.round);
    outlines.set(style, `${outlines.get(style) ?? ''}M${left} ${top}H${right}V${bottom}H${left}Z`);
  }
  return [...outlines].map(([style, d]) => svg('path', {class: 'cells', style, d}));
}

/**
 * @param {Cell} cell
 * @returns {string}
 */
function cellText(cell) {
  /** @type {(count: number) => string} */
  const amount = count => count < 0.5 ? 'under 1' : countText(count);
  const counts = cellVerdicts(cell).map(([verdict, count]) => `${amount(count)} ${verdict}`).join(', ');
  return `${usText(cell.lowUs)} to ${usText(cell.highUs)}: ${counts || `${amount(cell.count)} in all`}`;
}
