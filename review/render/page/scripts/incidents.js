// The list of incidents.

/** Scrolls to the open incident, or else to any other open row. */
function revealOpenRow() {
  const summary = controlNamed(`incident ${state.incident}`) ?? document.querySelector('.row[open] > summary');
  if (!(summary instanceof HTMLElement)) return;
  summary.scrollIntoView();
  summary.focus({preventScroll: true});
}

/** @param {string} id */
function openIncident(id) {
  update({incident: id});
  revealOpenRow();
}

/** @type {(id: string, label: Child) => ?HTMLElement} Null if the page does not hold it. */
const incidentLink = (id, label) =>
  incidentsById.has(id) ? stateLink({incident: id}, label, () => openIncident(id)) : null;

/**
 * @param {Incident} incident
 * @returns {Child}
 */
function incidentHeading(incident) {
  return rowHeading(incident, incident.verdict,
    [incident.request || incident.event, incident.resource && dim(`, resource ${incident.resource}`)],
    [[incident.why, ...incident.effects].filter(Boolean).join('; '),
      incident.path.includes(' < ') && html('span', {class: 'path code'}, incident.path)]);
}

/** @type {() => string} */
const heldIncidentsText = () => `the worst ${plural(data.incidentsCutAt ?? 0, 'incident')}, ` +
  'and the worst of each host, event type and verdict at intervals';

/** @returns {Child} */
function drawIncidents() {
  const matching = selected.incidents.length;
  const held = plural(data.incidents.length, 'incident');
  const isCut = data.incidentsCutAt !== null;
  const isMissing = state.incident && !incidentsById.has(state.incident);
  return [
    sectionTitle(data.incidents[0]?.isHang ? 'Incidents, hangs first' : 'Incidents, worst first'),
    isMissing && note(`This page does not hold the incident ${state.incident}.`),
    rowList({
      kind: 'incident', items: selected.incidents, open: incidentsById.get(state.incident),
      heading: incidentHeading, breakdown: incidentBreakdown,
    }),
    data.incidents.length === 0 ? note('No slow event has a record.') : note(
      !selected.isAll && `${matching === 0 ? 'None' : countText(matching)} of the page's ${held} ${matching > 1 ? 'are' : 'is'} in the selection. `,
      isCut && `Of ${plural(data.records, 'slow record')}, the page holds ${heldIncidentsText()}. `,
      isCut && !selected.isAll && 'This writes a page of the worst in the selection:'),
    isCut && !selected.isAll && narrowingCommand(),
  ];
}
