// Counters and metrics, as means over the events that have a record.

/** @typedef {{event: string, resource: string, of: string, events: number, counters: Counter[]}} CounterRow */

/** @returns {CounterRow[]} */
function countersOfAllRecords() {
  return data.series.flatMap(({event, resource, counters}) => ['slow', 'profiled'].map(of => {
    const own = counters.filter(counter => counter.of === of);
    return {event, resource, of, events: Math.max(0, ...own.map(counter => counter.events)), counters: own};
  })).filter(row => row.events > 0);
}

/** @returns {CounterRow[]} */
function countersOfSelectedIncidents() {
  /** @type {Map<string, Incident[]>} */
  const groups = new Map();
  // The counters of an event that was only late are mostly those of its window.
  for (const incident of selected.incidents.filter(each => each.verdict !== 'queued' && each.detail?.account?.counters.length)) {
    const name = seriesName(incident);
    if (!groups.get(name)?.push(incident)) groups.set(name, [incident]);
  }
  /** @type {(values: (?number)[]) => ?number} */
  const mean = values => {
    const known = values.filter(value => value !== null);
    return known.length > 0 ? sum(known) / known.length : null;
  };
  return [...groups.values()].map(incidents => {
    const all = incidents.flatMap(incident => incident.detail?.account?.counters ?? []);
    const counters = distinct(all.map(counter => counter.name)).map(name => {
      const own = all.filter(counter => counter.name === name);
      return {name, value: mean(own.map(counter => counter.value)), usual: mean(own.map(counter => counter.usual))};
    });
    return {event: incidents[0].event, resource: incidents[0].resource, of: 'slow', events: incidents.length, counters};
  });
}

/** @returns {Child} */
function drawCounters() {
  if (data.series.every(series => series.counters.length === 0)) return null;
  const rows = selected.isAll ? countersOfAllRecords() : countersOfSelectedIncidents();
  const names = distinct(rows.flatMap(row => row.counters.map(counter => counter.name)));
  /** @type {Column[]} */
  const columns = names.map(name => [name, 'number']);
  return [
    sectionTitle('Counters'),
    table([['event', 'name'], ['resource'], ['records', 'number'], ...columns], rows.map(row => [
      row.event, row.resource, `${countText(row.events)} ${row.of}`,
      ...names.map(name => {
        const {value = null, usual = null} = row.counters.find(counter => counter.name === name) ?? {};
        return value === null ? null : [counterText(name, value), usual !== null && dim(` usually ${counterText(name, usual)}`)];
      }),
    ])),
    note(rows.length === 0 ? 'No incident in the selection has any.' :
      `Means over ${selected.isAll ? 'the events with a record' : 'the incidents in the selection'}.`),
  ];
}
