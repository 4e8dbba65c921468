// One flow as a waterfall: each wait and each stage, at its place in the flow's time.

/** @type {(isWait: boolean) => string} */
const flowPartColour = isWait => isWait ? verdictColour('queued') : colour(5);

/**
 * @param {Flow} flow
 * @returns {Child}
 */
function drawWaterfall(flow) {
  /** @type {(us: number) => number} */
  const percent = us => flow.took > 0 ? 100 * Math.min(Math.max(us / flow.took, 0), 1) : 0;
  return [
    html('div', {class: 'lanes waterfall'}, flow.rows.map(row => [
      html('div', {class: 'label'},
        html('b', {}, usText(row.us)),
        html('span', {}, (row.event !== state.incident && incidentLink(row.event, row.name)) || row.name,
          row.thread && dim(` thread ${row.thread}`))),
      html('div', {class: 'track'}, html('span', {
        style: `${flowPartColour(row.isWait)} left: min(${percent(row.from)}%, 100% - 2px); width: ${percent(row.us)}%`,
        title: `${shareText(row.us, flow.took)} of the flow, from ${usText(row.from)}`,
      })),
    ])),
    legend(html('span', {}, swatch(flowPartColour(true)), 'between stages'), html('span', {}, swatch(flowPartColour(false)), 'in a stage')),
  ];
}

/**
 * @param {Flow} flow
 * @returns {Child}
 */
function flowBreakdown(flow) {
  return [
    block('Stages, in order', drawWaterfall(flow)),
    block('Tags', factList(flow.tags)),
    block('In full', commandLine('show', ['--id', flow.id])),
  ];
}
