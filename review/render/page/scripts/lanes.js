// Lanes: what each thread ran around an incident.

/**
 * @param {Stretch} stretch
 * @returns {number[]} A few round times within it.
 */
function roundTimes({from, to}) {
  const power = 10 ** Math.floor(Math.log10((to - from) / 4));
  const step = power * ([1, 2, 5].find(factor => factor * power >= (to - from) / 5) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, i) => (first + i) * step);
}

/**
 * @param {Lanes} lanes
 * @param {Incident} incident
 * @returns {Child}
 */
function drawLanes(lanes, incident) {
  if (!(lanes.to > lanes.from)) return note(lanes.note);
  /** @type {(time: number) => number} */
  const percent = time => 100 * Math.min(Math.max((time - lanes.from) / (lanes.to - lanes.from), 0), 1);
  /** @type {(from: number, length: number) => string} */
  const placed = (from, length) => `left: ${percent(from)}%; width: ${percent(from + length) - percent(from)}%;`;
  /** @type {(time: number) => string} */
  const offsetText = time => time === 0 ? '0' : `${time < 0 ? '\u2212' : '+'}${roundUsText(Math.abs(time))}`;

  const types = distinct(lanes.threads.flatMap(thread => thread.bars.map(([, , event]) => data.names[event])));
  // Colours from the fifth on, since the first ones are those of the commonest verdicts.
  /** @type {(type: string) => string} */
  const typeColour = type => colour([6, 4, 5, 7, 3, 2][types.indexOf(type) % 6]);

  /** @type {(laneBar: LaneBar, isOwnThread: boolean) => HTMLElement} */
  const drawBar = ([from, length, event, count, busy, seq], isOwnThread) => {
    const type = data.names[event];
    const isIncident = isOwnThread && incident.id.endsWith(`:${seq}`);
    const label = count > 1 ? `${plural(count, 'event')}, most of the time in ${type}` :
      `${type}${seq === null ? '' : ` #${seq}`}`;
    return html('span', {
      class: isIncident ? 'own' : count > 1 ? 'many' : '',
      style: placed(from, length) + (isIncident ? verdictColour(incident.verdict) : typeColour(type)),
      title: `${label}: ${usText(busy)}, from ${offsetText(from)}`,
    }, count === 1 && percent(from + length) - percent(from) > 6 && `${label} ${usText(busy)}`);
  };

  const during = placed(0, stretchOf(incident).to - incident.time);
  return [
    html('div', {class: 'lanes'},
      lanes.threads.map(thread => [
        html('div', {class: thread.isOwn ? 'label own' : 'label'}, thread.name),
        html('div', {class: 'track'}, html('i', {style: during}), thread.bars.map(each => drawBar(each, thread.isOwn))),
      ]),
      html('div'),
      html('div', {class: 'axis'}, roundTimes(lanes).map(time =>
        html('span', {style: `left: ${percent(time)}%`}, offsetText(time))))),
    legend(html('span', {}, swatch(verdictColour(incident.verdict)), 'this incident'),
      types.map(type => html('span', {}, swatch(typeColour(type)), type))),
    note(lanes.note),
  ];
}
