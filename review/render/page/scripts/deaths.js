// The processes that died, each with the events that it had open and its last moments.

/** @returns {Death[]} */
function selectedDeaths() {
  return data.deaths.filter(({host, time}) => selected.hasHost(host) && selected.touches({from: time, to: time}));
}

/**
 * @param {Death} death
 * @returns {Child}
 */
function deathBreakdown({why, openEvents, lanes}) {
  return [
    block('Its last moments', drawLanes(lanes, {name: 'open at its death', verdict: 'died', delay: 0})),
    block('Events that were open',
      table([['ran for', 'number'], ['event', 'name'], ['thread'], ['in', 'name'], [data.isOutside ? 'request' : 'tags', 'text']],
        openEvents.map(({us, event, seq, tid, bucket, tags}) => [usText(us), `${event} #${seq}`, String(tid), bucket, tags]))),
    note(why),
  ];
}

/** @returns {Child} */
function drawDeaths() {
  if (data.deaths.length === 0) return null;
  const deaths = selectedDeaths();
  return [
    sectionTitle('Processes that died'),
    rowList({
      kind: 'death', items: deaths, open: data.deaths.find(death => death.id === state.death), breakdown: deathBreakdown,
      heading: death => rowHeading({...death, took: death.openEvents[0]?.us ?? null}, 'died',
        [death.program || 'A process', dim(`, pid ${death.pid}`)], death.outcome),
    }),
    deaths.length === 0 && note('None died in the selection.'),
  ];
}
