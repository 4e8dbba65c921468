// The statistics by key, such as by topic or by client.

/**
 * @param {string} type
 * @param {string} heading
 * @param {KeyRow[]} keys
 * @returns {Child}
 */
function keyTable(type, heading, keys) {
  const rows = keys.map(key => ({key, isRest: key.name === '(other)', figures: figuresOf(key.time)}))
    .filter(row => row.figures?.count !== 0)
    .sort((a, b) => Number(a.isRest) - Number(b.isRest) || (b.figures?.total ?? 0) - (a.figures?.total ?? 0));
  const all = sum(rows.map(row => row.figures?.total ?? 0));
  const hasError = rows.some(row => !row.isRest && row.key.error > 0);
  return block(`${heading} by ${type}`, table(
    [[type, 'name'], ['count', 'number'], ['slow', 'number'], ['total', 'number'], ['', 'share'],
      ...percentileColumns(''), ['count short by up to', 'number']],
    rows.map(({key, isRest, figures}) => [
      isRest ? key.name : stateLink({search: `"${type}=${key.name}"`}, key.name),
      figures && countText(figures.count), figures && countText(figures.slow), figures && usText(figures.total),
      figures && bar([{name: key.name, amount: figures.total, style: verdictColour('queued')}], all),
      ...percentileCells(figures), hasError && !isRest && countText(key.error),
    ])));
}

/** @returns {Child} */
function drawKeys() {
  if (data.keyTypes.length === 0) return null;
  const tables = flattened(data.keyTypes.map(({name, ofFlows, ofEvents}) =>
    [keyTable(name, 'The totals of flows', ofFlows), keyTable(name, 'The costs of events', ofEvents)]));
  const slices = data.keyTypes.flatMap(type => [...type.ofFlows, ...type.ofEvents].map(key => key.time.slices));
  return [
    sectionTitle('Keys'), tables,
    note(tables.length > 0 ? 'Click a key to search for it. ' : 'None is in the selection. ', coverageText(slices, {byEvent: false})),
  ];
}
