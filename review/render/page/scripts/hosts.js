// The hosts side by side. Choosing one leaves the others in the table, to compare it with.

/** @returns {Child} */
function drawHosts() {
  if (data.hosts.length < 2) return null;
  const rows = [...data.hosts].sort((a, b) => HOSTS.indexOf(a.name) - HOSTS.indexOf(b.name)).map(host => {
    /** @type {(quantity: Quantity) => ?Figures} */
    const figures = quantity => {
      if (host.cost.count === 0) return null;
      if (!selected.stretch && !selected.event) return host[quantity];
      const slices = eventSlices(quantity, [host.name]);
      return slices && new SliceSum(slices);
    };
    /** @type {Map<string, number>} */
    const verdicts = new Map();
    for (const {verdict, slices} of slowRecordSlices(name => name === host.name)) {
      verdicts.set(verdict, (verdicts.get(verdict) ?? 0) + countIn(slices));
    }
    const worst = selected.incidentsOfAnyHost.find(incident => incident.host === host.name);
    return {name: host.name, cost: figures('cost'), delay: figures('delay'), verdicts, records: sum([...verdicts.values()]), worst};
  }).sort((a, b) => (b.cost?.slow ?? b.records) - (a.cost?.slow ?? a.records));
  const mostRecords = Math.max(...rows.map(row => row.records));

  const cells = rows.map(({name, cost, delay, verdicts, records, worst}) => [
    html('button', {
      class: 'choice', 'aria-pressed': selected.hosts.includes(name), 'data-focus': `host ${name}`,
      onclick: () => update({host: state.host === name ? '' : name, incidents: ''}),
    }, name),
    cost && countText(cost.count), cost && countText(cost.slow),
    ...percentileCells(cost), usText(delay?.p99 ?? null), countText(records),
    mostRecords > 0 && bar([...verdicts].map(([name, amount]) => ({name, amount, style: verdictColour(name)})), mostRecords),
    worst ? [incidentLink(worst.id, usText(worst.took)), ' ', verdictLabel(worst.verdict)] : '',
  ]);
  return [
    sectionTitle('Hosts, the most slow events first'),
    table([['host', 'name'], ['events', 'number'], ['slow', 'number'], ...percentileColumns('cost'),
      ['delay p99', 'number'], ['slow records', 'number'], ['by verdict', 'share'], ['worst incident']], cells),
    note('Click a host to select it. ', coverageText(data.hosts.map(host => host.cost.slices))),
  ];
}
