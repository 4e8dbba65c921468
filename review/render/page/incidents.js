// The list of incidents. A row's breakdown is built when it is first opened.

const INCIDENTS_AT_FIRST = 10;
const INCIDENTS_PER_CLICK = 50;

function timeTable(incident) {
  const detail = incident.detail;
  const whole = incident.delay + incident.cost;
  const row = (name, us, usual, site, style) =>
    [name, usText(us), us != null && bar([{name, us, style}], whole), usText(usual), site];
  const parts = [...detail.buckets, {name: '(nested)', us: detail.nested}, {name: '(other)', us: detail.other}];
  const style = verdictColour(incident.verdict);
  return table([[''], ['took', 'number'], [''], ['usually', 'number'], ['', 'code']], [
    row('delay', incident.delay, detail.usualDelay, '', verdictColour('queued')),
    row('cost', incident.cost, detail.usualCost, '', style),
    ...parts.filter(part => part.us > 0).map(part =>
      row(`\u2003${part.name}`, part.us, part.usual, part.site, style)),
  ]);
}

function threadSplit(incident) {
  const parts = [
    {name: 'on a CPU', us: incident.detail.onCpu, style: verdictColour('cpu')},
    {name: 'waiting for one', us: incident.detail.runqueue, style: verdictColour('preempted')},
    {name: 'blocked', us: incident.detail.blocked, style: verdictColour('blocked')},
  ];
  if (parts.every(part => part.us == null)) return note('Not measured.');
  return [bar(parts, incident.cost), html('div', {class: 'legend'},
    parts.map(part => html('span', {}, swatch(part.style), `${part.name} ${usText(part.us)}`)))];
}

function breakdown(incident) {
  const command = [html('h3', {}, 'In full'), html('code', {}, `dwell show LOG --id ${incident.id}`)];
  const detail = incident.detail;
  if (!detail) return html('div', {class: 'breakdown'}, html('div', {}, command));
  return html('div', {class: 'breakdown'},
    html('div', {},
      html('h3', {}, 'Time'), html('div', {class: 'scroll'}, timeTable(incident)),
      detail.stack && [html('h3', {}, 'Commonest stack'),
        html('div', {class: 'stack code'}, detail.stack.map(frame => html('div', {}, frame)))],
      command),
    html('div', {},
      html('h3', {}, 'Thread'), threadSplit(incident),
      detail.facts.length > 0 && [html('h3', {}, 'Tags and counters'),
        table([['', 'wraps'], ['', 'wraps']], detail.facts.map(fact => [fact.name, fact.value]))]));
}

function incidentRow(incident) {
  const victims = incident.victims > (incident.verdict === 'queued' ? 1 : 0) &&
    `; ${plural(incident.victims, 'event')} late, by up to ${usText(incident.victimDelay)}`;
  const row = html('details', {class: 'incident'}, html('summary', {
    onclick: () => {
      if (row.children.length === 1) row.append(breakdown(incident));
    },
  },
  html('b', {class: 'number'}, usText(incident.took)),
  html('span', {}, swatch(verdictColour(incident.verdict)), incident.verdict),
  html('span', {}, incident.event,
    html('span', {class: 'dim'}, ` on ${incident.resource && `resource ${incident.resource}, `}${incident.host}`)),
  html('span', {class: 'dim'}, timeText(incident.time)),
  html('span', {class: 'why'}, incident.why, victims,
    incident.flows > (incident.verdict === 'flow' ? 1 : 0) && `; ${plural(incident.flows, 'flow')} slow`)));
  return row;
}

// Returns a function that opens one incident and scrolls to it.
function drawIncidents(section) {
  if (data.incidents.length === 0) {
    section.append(note('No slow event has a record.'));
    return () => {};
  }
  const rows = new Map();
  const rowOf = incident => rows.get(incident) ?? rows.set(incident, incidentRow(incident)).get(incident);
  const verdict = html('select', {'aria-label': 'Verdict', onchange: () => show(INCIDENTS_AT_FIRST)},
    html('option', {value: ''}, 'Any verdict'),
    [...new Set(data.incidents.map(incident => incident.verdict))].map(name => html('option', {}, name)));
  const search = html('input', {
    type: 'search', placeholder: 'Event, host, file or tag', 'aria-label': 'Search',
    oninput: () => show(INCIDENTS_AT_FIRST),
  });
  const list = html('div');
  const matches = incident => (!verdict.value || incident.verdict === verdict.value) &&
    [incident.event, incident.host, incident.why, incident.id,
      ...(incident.detail?.facts ?? []).map(fact => `${fact.name}=${fact.value}`)]
      .some(text => text.toLowerCase().includes(search.value.toLowerCase()));

  function show(count) {
    const chosen = data.incidents.filter(matches);
    list.replaceChildren(...chosen.slice(0, count).map(rowOf), html('p', {class: 'note'},
      chosen.length > count &&
        [html('button', {onclick: () => show(count + INCIDENTS_PER_CLICK)}, 'Show more'), ' '],
      `${countText(Math.min(count, chosen.length))} of ${countText(chosen.length)} shown. This page ` +
        `holds the worst ${plural(data.incidents.length, 'incident')} in ${plural(data.records, 'slow record')}.`));
  }

  section.querySelector('.title').append(verdict, search);
  section.append(list);
  show(INCIDENTS_AT_FIRST);
  return incident => {
    verdict.value = search.value = '';
    show(Math.max(INCIDENTS_AT_FIRST, data.incidents.indexOf(incident) + 1));
    const row = rowOf(incident);
    if (!row.open) row.firstChild.click();
    row.scrollIntoView({block: 'center'});
  };
}

