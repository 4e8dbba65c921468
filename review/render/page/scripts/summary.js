// The page's head: what it covers, the selection's totals, and the findings.

function drawScale() {
  byId('scale').append(data.scale);
  if (data.filters.length === 0) return;
  byId('scale').after(html('p', {id: 'filtered'}, 'This page holds only ',
    html('code', {}, data.filters.flat().map(shellWord).join(' '))));
}

/**
 * @param {string} text
 * @returns {Child} With commands as code, and the ids of the page's incidents as links.
 */
function findingText(text) {
  /** @type {(part: string) => Child} */
  const linked = part => part.split(/(\w+:-?\d+:\d+)/).map(word => incidentLink(word, word) ?? word);
  return text.split('`').map((part, i, all) =>
    i % 2 === 1 && i + 1 < all.length ? html('code', {}, linked(part)) : linked(i % 2 === 1 ? `\`${part}` : part));
}

/** @returns {Child} */
function totalTiles() {
  const short = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 3});
  /** @type {(value: ?string | number, label: string, kind?: string) => Child} */
  const tile = (value, label, kind = '') => value !== null && html('div', {class: kind},
    html('b', {}, typeof value === 'string' ? value : value < 1e7 ? countText(value) : short.format(value)), label);

  const isWhole = !selected.cutsSummaries && !selected.event;
  const slices = isWhole || data.events === null ? null : eventSlices('cost');
  const summaries = isWhole ? {count: data.events, slow: data.slow} : slices && new SliceSum(slices);
  const records = selected.isAll ? data.records : sum(slowRecordSlices().map(each => countIn(each.slices)));
  const hangs = selected.incidents.filter(incident => incident.isHang).length;
  const worst = selected.incidents.length > 0 ? Math.max(...selected.incidents.map(each => each.took)) : null;
  // With --flow, no event was read.
  if (data.filters.some(([flag]) => flag === '--flow')) return tile(usText(worst), 'worst incident');
  return [
    selectedDeaths().length > 0 && tile(selectedDeaths().length, selectedDeaths().length > 1 ? 'processes died' : 'process died', 'alarm'),
    hangs > 0 && tile(hangs, 'never ended', 'alarm'),
    !selected.cutsRecordsOnly && (isWhole || !data.recordsAreFiltered) && tile(summaries?.slow ?? null, 'slow events'),
    !selected.cutsRecordsOnly && tile(summaries?.count ?? null, 'events in all'),
    selected.words.length === 0 && tile(records, 'slow records'),
    selected.cutsRecordsOnly && tile(selected.incidents.length, 'incidents here'),
    tile(usText(worst), 'worst incident'),
  ];
}

/** @returns {Child} */
function drawSummary() {
  const findings = data.findings.length > 0 ? data.findings : [data.scale];
  return [
    html('div', {}, html('h2', {}, selected.isAll ? 'In all' : 'In the selection'), html('div', {id: 'tiles'}, totalTiles())),
    html('div', {}, html('h2', {}, 'Findings', !selected.isAll && dim(' of the whole report')),
      html('ul', {id: 'findings'}, findings.map(text => {
        const lead = text.search(/: |\. Next: /) + 1 || text.length;
        return html('li', {}, html('b', {}, findingText(text.slice(0, lead))), findingText(text.slice(lead)));
      }))),
  ];
}
