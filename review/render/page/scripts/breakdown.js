// What an incident opens into.

/**
 * @param {Account} account
 * @returns {Child}
 */
function causeList({causes}) {
  return causes.map(({us, verdict, place, function: inFunction, on}) => html('div', {},
    html('b', {}, usText(us)), ' ', verdictLabel(verdict), ' ',
    [place && place !== '(other)' && `in ${place}`, inFunction && `in ${inFunction}`, on].filter(Boolean).join(', ')));
}

/**
 * @param {Account} account
 * @param {Incident} incident
 * @returns {Child}
 */
function timeTable({delay, cost, parts}, incident) {
  const whole = (delay.us ?? 0) + (cost.us ?? 0);
  /** @type {(part: Part, kind: string, verdict: string) => Child[]} */
  const row = ({name, us, usual, site}, kind, verdict) => {
    const place = site || (name === '(other)' && data.isOutside ? 'the daemon\'s own code' : '');
    return [
      html('div', {class: kind}, name, place && html('span', {class: 'site code dim'}, place)), usText(us),
      us !== null && bar([{name, amount: us, style: verdictColour(verdict)}], whole), usText(usual),
    ];
  };
  return table([['', 'name'], ['took', 'number'], ['', 'share'], ['usually', 'number']], [
    ...delay.us === null ? [] : [row(delay, '', 'queued')],
    row(cost, '', incident.verdict),
    ...[...parts].sort((a, b) => (b.us ?? 0) - (a.us ?? 0)).map(part => row(part, 'part', incident.verdict)),
  ]);
}

/**
 * @param {Account} account
 * @returns {Child}
 */
function threadSplit({onCpu, runnable, blocked, cost, whyNoThreadTimes}) {
  const states = [onCpu, runnable, blocked];
  return [
    states.some(us => us !== null) ? [
      statesBar(states.map(us => us ?? 0), cost.us ?? 0),
      legend(states.map((us, i) =>
        html('span', {}, swatch(THREAD_STATES[i].style), `${THREAD_STATES[i].name} ${usText(us) ?? 'unknown'}`))),
    ] : !whyNoThreadTimes && note('Not measured.'),
    whyNoThreadTimes && note(`Not measured: ${whyNoThreadTimes}.`),
  ];
}

/**
 * @param {Account} account
 * @returns {Child}
 */
function counterBlock({counters, countersWindow}) {
  return block(countersWindow === null ? 'Counters' : `Counters, over ${usText(countersWindow)}`,
    factList(counters.map(({name, value, usual}) =>
      [name, `${counterText(name, value) ?? 'unknown'}${usual === null ? '' : `, usually ${counterText(name, usual)}`}`])));
}

/**
 * @param {Incident} incident
 * @param {Detail} detail
 * @returns {Child}
 */
function detailBlocks(incident, {account, evidence, facts, tags, lanes}) {
  const threads = block('Threads around it',
    drawLanes(lanes, {name: 'this incident', verdict: incident.verdict, delay: incident.delay ?? 0}));
  return [
    lanes.isFromDump && threads,
    html('div', {class: 'columns'},
      html('div', {},
        account && block('Causes, the leading one first', causeList(account)),
        block('Request', factList(evidence.request)),
        obstacleBlocks(evidence),
        account && block('Time', timeTable(account, incident)),
        stackBlock(evidence)),
      html('div', {},
        account && block('Its thread', threadSplit(account)),
        block('Seen waiting', factList(evidence.wait)),
        block('Tags', factList(tags)),
        block('The event', factList(facts)),
        account && counterBlock(account),
        block('Evidence that is missing', factList(evidence.missing)))),
    !lanes.isFromDump && threads,
  ];
}

/**
 * @param {Incident} incident
 * @returns {Child}
 */
function incidentBreakdown(incident) {
  const flow = flowsById.get(incident.flow);
  if (flow?.id === incident.id) return flowBreakdown(flow);
  const {from, to} = stretchOf(incident);
  const margin = Math.max(2 * (to - from), 1e5);
  const around = {...stretchState({from: from - margin, to: to + margin}), event: '', verdict: '', search: ''};
  return [
    incident.detail ? detailBlocks(incident, incident.detail) : note('The page had no room for its details.'),
    flow && block(`The slowest flow that it held up: ${flow.type}, ${usText(flow.took)}`, drawWaterfall(flow)),
    block('In full', commandLine('show', ['--id', incident.id]),
      incident.detail?.lanes.isFromDump && !data.logs.includes('-') &&
        commandLine('timeline', ['--id', incident.id, '-o', 'incident.json']),
      note(stateLink(around, 'Select the time around it', () => {
        update(around);
        byId('heat').scrollIntoView();
      }))),
  ];
}
