// Latency over time: the cells, a dot for each of the worst incidents, and what a click, a drag or
// a key does to them.

const DOT_RADIUS = 5.5;
const LEAST_DRAG_PX = 6;
// The chart has a dot for each stretch of its width that is this long.
const PX_PER_DOT = 10;

/** @typedef {Quantity | 'slow'} HeatView */
/** @typedef {{incident: Incident, x: number, y: number}} Dot */

/**
 * @param {Incident} incident
 * @param {HeatView} view
 * @returns {number} Its height in the chart. The delay is the longest that it caused or had.
 */
function incidentUs({verdict, took, cost, delay, othersDelay}, view) {
  if (view === 'delay') return Math.max(delay ?? 0, othersDelay);
  return verdict === 'stuck' ? took : cost + (view === 'slow' ? delay ?? 0 : 0);
}

class HeatChart {
  /**
   * @param {HeatView} view
   * @param {number} width
   */
  constructor(view, width) {
    this.view = view;
    this.stretch = selected.stretch ?? WHOLE_TIME;
    const layers = view === 'slow' ? slowRecordSlices() : [{verdict: '', slices: eventSlices(view) ?? []}];
    this.columns = heatColumns(layers.flatMap(layer => layer.slices), this.stretch, width);
    this.cells = heatCells(layers, this.stretch, this.columns);

    // An incident is marked only on a figure that had a real part in it.
    this.incidents = selected.incidents.filter(incident =>
      view === 'slow' || (incident.verdict !== 'flow' && incidentUs(incident, view) >= incident.took / 10));
    const marked = this.incidents.slice(0, width / PX_PER_DOT);
    const heights = [...new Set(this.cells.flatMap(cell => [cell.lowUs, cell.highUs])),
      ...marked.map(incident => incidentUs(incident, view))];
    this.isEmpty = heights.length === 0;
    if (this.isEmpty) heights.push(1, 1e5);
    this.chart = new LatencyChart('Latency over time', width, Math.min(...heights), Math.max(...heights));
    /** @type {Dot[]} The worst first. */
    this.dots = marked.map(incident =>
      ({incident, x: this.xOf(incident.time), y: this.chart.y(incidentUs(incident, view))}));

    const {top, bottom} = this.chart.box;
    this.brush = svg('rect', {class: 'brush', y: top, height: bottom - top, width: 0});
    this.readout = html('p', {class: 'readout', 'aria-live': 'polite'});
    this.chart.timeTicks(this.stretch);
    fill(this.chart.node, {}, [heatPaths(this.chart, this.cells, this.columns), this.brush, this.deathLines(), this.circles()]);
    this.followPointer();
  }

  /** @param {number} time */
  xOf(time) {
    return this.chart.x((time - this.stretch.from) / (this.stretch.to - this.stretch.from));
  }

  /** @param {number} x */
  timeAt(x) {
    const share = Math.min(Math.max((x - this.chart.box.left) / this.chart.width, 0), 1);
    return this.stretch.from + share * (this.stretch.to - this.stretch.from);
  }

  /** @param {Incident} incident */
  describe(incident) {
    const text = `${timeText(incident.time)}  ${usText(incident.took)}  ${incident.request || incident.event} ` +
      `on ${incident.host}: ${incident.why || incident.verdict}`;
    this.readout.textContent = text;
    return text;
  }

  deathLines() {
    const {top, bottom} = this.chart.box;
    return selectedDeaths().map(({time}) =>
      svg('line', {class: 'death', x1: this.xOf(time), x2: this.xOf(time), y1: top, y2: bottom}));
  }

  /** The dots are one stop for Tab. The arrow keys go through them in order of time. */
  circles() {
    const byTime = [...this.dots].sort((a, b) => a.incident.time - b.incident.time);
    const stop = this.dots.find(dot => dot.incident.id === state.incident) ?? this.dots[0];
    const circles = this.dots.map(dot => svg('circle', {
      cx: dot.x, cy: dot.y, r: DOT_RADIUS + (dot === this.dots[0] ? 1 : 0), style: verdictColour(dot.incident.verdict),
      class: dot.incident.id === state.incident ? 'open' : '',
      role: 'button', tabindex: dot === stop ? 0 : -1, 'data-focus': `dot ${dot.incident.id}`,
      'aria-label': this.describe(dot.incident), onfocus: () => this.describe(dot.incident),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
        if (event.altKey || (!step && event.key !== 'Enter' && event.key !== ' ')) return;
        event.preventDefault();
        if (step) controlNamed(`dot ${(byTime[byTime.indexOf(dot) + step] ?? dot).incident.id}`)?.focus();
        else openIncident(dot.incident.id);
      },
    }));
    this.readout.textContent = '';
    // The worst is painted last, and so on top.
    return circles.reverse();
  }

  /**
   * @param {{x: number, y: number}} point
   * @returns {Cell | undefined}
   */
  cellAt({x, y}) {
    const column = Math.floor((x - this.chart.box.left) / this.chart.width * this.columns);
    /** @type {(cell: Cell) => number} */
    const distance = cell => Math.abs(y - this.chart.y(Math.sqrt(cell.lowUs * cell.highUs)));
    return this.cells.filter(cell => cell.column === column && distance(cell) < 2 * DOT_RADIUS)
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  /**
   * The dot on top at a point; or else the worst incident that can have filled the cell there.
   * @param {{x: number, y: number}} point
   * @returns {Incident | undefined}
   */
  incidentAt(point) {
    /** @type {(radius: number) => Dot | undefined} */
    const dotWithin = radius => this.dots.find(dot => Math.hypot(dot.x - point.x, dot.y - point.y) <= radius);
    const dot = dotWithin(DOT_RADIUS + 1) ?? dotWithin(2 * DOT_RADIUS);
    const cell = this.cellAt(point);
    if (dot || !cell) return dot?.incident;
    return this.incidents.find(incident => {
      // The events that it made late end after it does, and then count in a summary.
      const {from, to} = stretchOf(incident);
      const us = incidentUs(incident, this.view);
      return from <= cell.source.to && to + incident.othersDelay >= cell.source.from &&
        (us >= cell.lowUs || incident.othersDelay >= cell.lowUs) && cell.highUs > us / 30;
    });
  }

  /** @param {{x: number, y: number}} point */
  hover(point) {
    const [incident, cell] = [this.incidentAt(point), this.cellAt(point)];
    this.chart.node.style.cursor = incident ? 'pointer' : '';
    if (incident) this.describe(incident);
    else this.readout.textContent = `${timeText(this.timeAt(point.x))}  ${cell ? cellText(cell) : ''}`;
  }

  followPointer() {
    const node = this.chart.node;
    /** @type {?number} */
    let pressedAt = null;
    /** @type {(event: PointerEvent) => {x: number, y: number}} */
    const pointOf = event => {
      const {left, top} = node.getBoundingClientRect();
      return {x: event.clientX - left, y: event.clientY - top};
    };
    /** @type {(x: number) => ?Stretch} */
    const dragged = x => pressedAt === null || Math.abs(x - pressedAt) < LEAST_DRAG_PX ? null :
      {from: this.timeAt(Math.min(x, pressedAt)), to: this.timeAt(Math.max(x, pressedAt))};
    const release = () => {
      pressedAt = null;
      this.brush.setAttribute('width', '0');
    };

    node.addEventListener('pointerdown', event => {
      if (event.button !== 0) return;
      pressedAt = pointOf(event).x;
      node.setPointerCapture(event.pointerId);
    });
    node.addEventListener('pointermove', event => {
      const stretch = dragged(pointOf(event).x);
      if (!stretch) return this.hover(pointOf(event));
      fill(this.brush, {x: this.xOf(stretch.from), width: this.xOf(stretch.to) - this.xOf(stretch.from)}, null);
      this.readout.textContent = stretchText(stretch);
    });
    node.addEventListener('pointerup', event => {
      if (pressedAt === null) return;
      const stretch = dragged(pointOf(event).x);
      const incident = this.incidentAt(pointOf(event));
      release();
      if (stretch) update({...stretchState(stretch), incidents: ''});
      else if (incident) openIncident(incident.id);
      else this.readout.textContent = 'No incident on this page is behind that point.';
    });
    node.addEventListener('pointercancel', release);
    node.addEventListener('pointerleave', () => this.readout.textContent = '');
  }

  /** @returns {HTMLElement} */
  legend() {
    const verdicts = distinct([
      ...this.dots.map(dot => dot.incident.verdict), ...this.cells.flatMap(cell => [...cell.verdicts.keys()])]);
    return legend(
      this.view !== 'slow' && this.cells.length > 0 &&
        html('span', {}, '1', html('span', {class: 'ramp'}), `${plural(fullestCount(this.cells), 'event')} a cell`),
      verdicts.map(verdictLabel));
  }
}

/**
 * @param {HTMLElement} section
 * @returns {Child}
 */
function drawHeatMap(section) {
  /** @type {[HeatView, string][]} */
  const views = [];
  if (data.overall.cost?.length) views.push(['cost', 'Cost']);
  if (data.overall.delay?.length) views.push(['delay', 'Delay']);
  if (data.records + data.incidents.length > 0) views.push(['slow', 'Slow events']);
  if (views.length === 0) return null;
  const [view, buttons] = tabs('chart', views);
  const heat = new HeatChart(view, widthWithin(section));
  return [
    sectionTitle('Latency over time', buttons), heat.chart.node, heat.readout, heat.legend(),
    note(heat.isEmpty && 'Nothing is in the selection. ',
      view === 'slow' && 'Cells are slow records, by delay plus cost. ',
      heat.dots.length > 0 && `Dots are ${heat.dots.length < heat.incidents.length ?
        `the worst ${heat.dots.length} ` : ''}incidents: click one, or a cell that it filled. `,
      selectedDeaths().length > 0 && 'A dashed line is the death of a process. ',
      'Drag to select a stretch. Times are UTC.',
      view !== 'slow' && heat.columns < 4 && !heat.isEmpty &&
        ' A column is one summary or more; a shorter log.summary_interval gives more of them.'),
  ];
}
