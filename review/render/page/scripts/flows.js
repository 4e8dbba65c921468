// Flows: the percentiles of each type and of its parts, then the slowest ones.

/**
 * @param {PageData['flowTypes'][number]} type
 * @returns {Child[][]}
 */
function flowTypeRows({name, time, parts}) {
  const whole = figuresOf(time);
  if (whole?.count === 0) return [];
  const known = parts.map(part => ({name: part.name, figures: figuresOf(part.time)}))
    .filter(part => part.figures?.count !== 0)
    .sort((a, b) => (b.figures?.total ?? 0) - (a.figures?.total ?? 0));
  // The branches of a fan-out share their first stages, so the parts need not add up to the totals.
  const all = known.every(part => part.figures) ? sum(known.map(part => part.figures?.total ?? 0)) : 0;
  return [
    [html('b', {}, name), whole && countText(whole.count), whole && countText(whole.slow), '', '', ...percentileCells(whole)],
    ...known.map(({name, figures}) => [
      html('div', {class: 'part'}, name), figures && countText(figures.count), '', shareText(figures?.total ?? 0, all),
      bar([{name, amount: figures?.total ?? 0, style: flowPartColour(!name.startsWith('in '))}], all),
      ...percentileCells(figures),
    ]),
  ];
}

/** @returns {Child} */
function drawFlows() {
  if (data.flowTypes.length === 0) return null;
  const flows = data.flows.filter(flow => selected.hasHost(flow.host) && selected.hasVerdict('flow') &&
    selected.touches({from: flow.time, to: flow.time + flow.took}) && selected.hasWords(flow) &&
    (selected.hasEvent(flow.type) || flow.rows.some(row => row.name === `in ${selected.event}`)));
  return [
    sectionTitle('Flows'),
    table([['flow', 'name'], ['count', 'number'], ['slow', 'number'], ['share', 'number'], ['', 'share'], ...percentileColumns('')],
      data.flowTypes.flatMap(flowTypeRows)),
    note(coverageText(data.flowTypes.map(type => type.time.slices), {byEvent: false})),
    data.flows.length > 0 && block('The slowest',
      rowList({
        kind: 'flow', items: flows, open: flowsById.get(state.flow), breakdown: flowBreakdown,
        heading: flow => rowHeading(flow, 'flow', [flow.type, ' ', dim(factTexts(flow.tags).join(', '))], flow.why),
      }),
      flows.length === 0 && note(`None of the page's ${plural(data.flows.length, 'slow flow')} is in the selection.`)),
  ];
}
