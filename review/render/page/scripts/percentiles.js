// Percentile curves, and the table of event types that chooses among them.

const CURVES_AT_FIRST = 4;

/** @type {(index: number) => string} Past the colours, curves are dashed. */
const curveStyle = index =>
  `${colour([6, 0, 5, 1, 2, 3, 4, 7][index % COLOURS])} stroke-dasharray: ${['none', '7 4', '2 4'][Math.floor(index / COLOURS) % 3]};`;

/**
 * @param {Series} series
 * @param {Quantity} quantity
 * @returns {number[]}
 */
function curveOf(series, quantity) {
  return selected.cutsSummaries ? new SliceSum(selected.slicesOf(series[quantity].slices ?? [])).curve() :
    series.curves[quantity];
}

/**
 * @param {Series[]} drawn
 * @param {Quantity} quantity
 * @param {number} width
 * @returns {Child}
 */
function curveChart(drawn, quantity, width) {
  const median = Math.log10(2);
  const curves = drawn.map(series => curveOf(series, quantity)
    .map((us, point) => ({us, nines: point / data.pointsPerNine}))
    .filter(({nines}, i, all) => nines > median - 0.01 || i === all.length - 1));
  const points = curves.flat();
  if (points.length === 0) return note(`None of the chosen rows has a known ${quantity}.`);
  const values = points.map(point => point.us);
  const chart = new LatencyChart(`Percentiles of ${quantity}`, width, Math.min(...values), Math.max(...values));
  // Each nine gets the same width, so that the tail has most of the room.
  const last = Math.max(2, ...points.map(point => point.nines));
  /** @type {(nines: number) => number} */
  const share = nines => (nines - median) / (last - median);
  chart.tick(0, 'p50');
  ['p90', 'p99', 'p99.9', 'p99.99', 'p99.999'].slice(0, Math.floor(last)).forEach((label, i) =>
    chart.tick(share(i + 1), width < NARROW_PX && i === 3 && last >= 5 ? '' : label));
  fill(chart.node, {}, curves.map((curve, i) => curve.length > 0 && svg('polyline', {
    style: curveStyle(i),
    // A lone point shows only as a line to itself.
    points: [curve[0], ...curve].map(({nines, us}) => `${chart.x(share(nines))},${chart.y(us)}`).join(' '),
  }, svg('title', {}, seriesName(drawn[i])))));
  return [chart.node, legend(drawn.map((series, i) => html('span', {},
    svg('svg', {width: 22, height: 8}, svg('path', {class: 'sample', d: 'M0 4H18', style: curveStyle(i)})),
    seriesName(series), curves[i].length === 0 && ` (no known ${quantity})`)))];
}

/**
 * @param {Series} series
 * @param {number} totalUs
 * @returns {string} As in the text report, with the time in no bucket as "(other)".
 */
function costShares(series, totalUs) {
  const times = bucketTimes(selected.cutsSummaries ?
    selected.slicesOf(series.cost.slices ?? []).map(([, , , , , , , , buckets]) => buckets) : [series.buckets]);
  if (times.size === 0) return '';
  times.set('(other)', Math.max(totalUs - sum([...times.values()]), 0));
  return [...times].filter(([, us]) => us > 0 && us >= totalUs / 200).sort((a, b) => b[1] - a[1])
    .map(([name, us]) => `${name}\u00a0${shareText(us, totalUs)}`).join(', ');
}

/**
 * @param {HTMLElement} section
 * @returns {Child}
 */
function drawPercentiles(section) {
  const measured = data.series.filter(series => series.cost.count > 0);
  if (measured.length === 0) {
    return data.flowTypes.length === 0 && [sectionTitle('Percentiles'), note('No summary line was read.')];
  }
  const rows = measured.filter(series => selected.hasEvent(series.event))
    .map(series => ({series, cost: figuresOf(series.cost), delay: figuresOf(series.delay)}))
    .filter(row => row.cost?.count !== 0);
  if (rows.length === 0) return [sectionTitle('Percentiles'), note('No summary is in the selection.')];

  // In the order that they were picked, so that each keeps its colour as more are added.
  const picked = state.curves.split('\n').flatMap(id => rows.find(row => row.series.id === id)?.series ?? []);
  const drawn = picked.length > 0 ? picked :
    [...rows].sort((a, b) => (b.cost?.max ?? 0) - (a.cost?.max ?? 0)).slice(0, CURVES_AT_FIRST).map(row => row.series);
  /** @type {(series: Series) => void} */
  const toggle = series => update({
    curves: (picked.includes(series) ? picked.filter(each => each !== series) : [...picked, series])
      .map(each => each.id).join('\n'),
  }, {replace: true});

  /** @type {[Quantity, string][]} */
  const quantities = [['cost', 'Cost']];
  if (measured.some(series => series.delay.count > 0)) quantities.push(['delay', 'Delay']);
  const [quantity, buttons] = tabs('percentiles', quantities);
  return [
    sectionTitle('Percentiles', buttons),
    curveChart(drawn, quantity, widthWithin(section)),
    table([['event', 'name'], ['resource'], ['count', 'number'], ['slow', 'number'], ...percentileColumns('delay'),
      ...percentileColumns('cost'), ['where the cost went', 'text']],
    rows.map(({series, cost, delay}) => [
      html('button', {
        class: 'choice', 'aria-pressed': picked.includes(series), 'data-focus': `curve ${series.id}`, onclick: () => toggle(series),
      }, swatch(drawn.includes(series) ? curveStyle(drawn.indexOf(series)) : '--colour: var(--rule)'), series.event),
      series.resource, cost && countText(cost.count), cost && countText(cost.slow),
      ...percentileCells(delay), ...percentileCells(cost), cost ? costShares(series, cost.total) : '',
    ])),
    note(rows.length > 1 && 'Click event types to choose the curves. ',
      data.isOutside && 'Each event is one pass of the daemon\'s loop, with the requests that it served; (other) is its own code. ',
      coverageText(rows.map(row => row.series.cost.slices))),
  ];
}
