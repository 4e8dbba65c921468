// Adds slices up into the figures of a selection.

/** @type {(row: number) => number} */
const rowStartUs = row => data.lowestUs * 2 ** (row / data.rowsPerDoubling);

/**
 * @param {Slice} slice
 * @param {(row: number, count: number) => void} visit
 */
function forEachRow([, , , , , , , rows], visit) {
  let row = 0;
  for (const number of rows) {
    if (number < 0) row -= number;
    else visit(row++, number);
  }
}

/**
 * @param {number[][]} lists Each has a Name and a time, in turn.
 * @returns {Map<string, number>}
 */
function bucketTimes(lists) {
  const times = new Map();
  for (const list of lists) {
    for (let i = 0; i < list.length; i += 2) {
      const name = data.names[list[i]];
      times.set(name, (times.get(name) ?? 0) + list[i + 1]);
    }
  }
  return times;
}

class SliceSum {
  /** @param {Slice[]} slices */
  constructor(slices) {
    this.count = this.slow = this.total = 0;
    /** @type {?number} */
    this.max = null;
    /** @type {number[]} By row, with holes. */
    this.rows = [];
    for (const slice of slices) {
      const [, , , count, slow, total, max] = slice;
      this.count += count;
      this.slow += slow;
      this.total += total;
      if (max !== null) this.max = Math.max(this.max ?? 0, max);
      forEachRow(slice, (row, amount) => this.rows[row] = (this.rows[row] ?? 0) + amount);
    }
    this.p50 = this.percentile(0.5);
    this.p99 = this.percentile(0.99);
  }

  /**
   * @param {number} share From 0 to 1.
   * @returns {?number} The value of the nearest rank.
   */
  percentile(share) {
    if (this.rows.length === 0 || this.max === null) return null;
    const rank = Math.max(Math.ceil(share * this.count - 1e-7), 1);
    let seen = 0;
    const row = this.rows.findIndex(count => (seen += count ?? 0) >= rank);
    return row < 0 || rank >= this.count ? this.max : Math.min(rowStartUs(row + 0.5), this.max);
  }

  /** @returns {number[]} As the `curves` of a Series. */
  curve() {
    const points = [];
    for (let point = 0; point <= 5 * data.pointsPerNine; ++point) {
      const beyond = 10 ** (-point / data.pointsPerNine);
      points.push(this.percentile(1 - beyond) ?? []);
      if (beyond * this.count < 1) break;
    }
    return points.flat();
  }
}

/**
 * @param {Measure} measure
 * @returns {?Figures} Of the selected hosts and time. Null if the page had no room for its slices.
 */
function figuresOf(measure) {
  if (!selected.cutsSummaries) return measure;
  return measure.slices && new SliceSum(selected.slicesOf(measure.slices));
}

/**
 * The selected events' slices, from the table with the shortest steps that can tell them apart.
 * @param {Quantity} quantity
 * @param {string[]} hosts None for all.
 * @returns {?Slice[]} Null if the page had no room for some of them.
 */
function eventSlices(quantity, hosts = selected.hosts) {
  /** @type {(host: string) => boolean} */
  const hasHost = host => hosts.length === 0 || hosts.includes(host);
  const isOverall = !selected.event && data.hosts.every(host => hasHost(host.name));
  const owners = selected.event ? data.series.filter(series => series.event === selected.event) :
    data.hosts.filter(host => hasHost(host.name));
  const lists = isOverall ? [data.overall[quantity]] : owners.map(owner => owner[quantity].slices);
  if (lists.includes(null)) return null;
  return lists.flatMap(slices => selected.slicesOf(slices ?? [], isOverall ? () => true : hasHost));
}

/**
 * @param {(host: string) => boolean} [hasHost]
 * @returns {{verdict: string, slices: Slice[]}[]} The selected slow records, whatever their words.
 */
function slowRecordSlices(hasHost) {
  return data.slowRecords
    .filter(({event, verdict}) => selected.hasEvent(event) && selected.hasVerdict(verdict))
    .map(({verdict, slices}) => ({verdict, slices: selected.slicesOf(slices ?? [], hasHost)}));
}

/** @type {(slices: Slice[]) => number} */
const countIn = slices => sum(slices.map(([, , , count]) => count));

/**
 * What a table from summaries covers, where that is not just what is selected.
 * @param {(?Slice[])[]} lists The table's slices.
 * @param {{byEvent?: boolean}} knows Whether the table can be cut by event type.
 * @returns {string}
 */
function coverageText(lists, {byEvent = true} = {}) {
  const sentences = [];
  const slices = selected.stretch ? lists.flatMap(list => selected.slicesOf(list ?? [], () => true)) : [];
  if (slices.length > 0) {
    const from = slices.reduce((time, slice) => Math.min(time, slice[1]), Infinity);
    const to = slices.reduce((time, slice) => Math.max(time, slice[2]), -Infinity);
    sentences.push(`The summaries that touch the selection cover ${stretchText({from, to})}.`);
  }
  if (selected.cutsSummaries) sentences.push('Percentiles of a selection are within 5%.');
  if (selected.cutsRecordsOnly || data.recordsAreFiltered) {
    sentences.push('Summaries know no verdicts, tags or words, so those choose nothing here.');
  }
  if (selected.event && !byEvent) sentences.push('These are of every event type.');
  return sentences.join(' ');
}
