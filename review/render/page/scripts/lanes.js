// Lanes: what each thread ran around an incident, or before a death.

const IS_OPEN = 1;
const IS_SUBJECT = 2;

/**
 * @param {Stretch} stretch
 * @returns {number[]} A few round times within it.
 */
function roundTimes({from, to}) {
  const power = 10 ** Math.floor(Math.log10((to - from) / 6));
  const step = power * ([1, 2, 5].find(factor => factor * power >= (to - from) / 6) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({length: Math.min(Math.floor(to / step) - first + 1, 10)}, (_, i) => (first + i) * step);
}

/** @type {(time: number) => string} */
const offsetText = time => time === 0 ? '0' : `${time < 0 ? '\u2212' : '+'}${roundUsText(Math.abs(time))}`;

/**
 * @param {Lanes} lanes
 * @param {{name: string, verdict: string, delay: number}} subject What they are drawn around.
 * @returns {Child}
 */
function drawLanes(lanes, subject) {
  if (!(lanes.to > lanes.from)) return note(lanes.note);
  /** @type {(time: number) => number} */
  const percent = time => 100 * Math.min(Math.max((time - lanes.from) / (lanes.to - lanes.from), 0), 1);
  /** @type {(from: number, to: number) => string} */
  const placed = (from, to) => `left: min(${percent(from)}%, 100% - 2px); width: ${percent(to) - percent(from)}%;`;

  const bars = lanes.threads.flatMap(thread => thread.bars);
  const types = distinct(bars.flatMap(([, , event, , , , flags]) => flags & IS_SUBJECT ? [] : data.names[event]));
  const colours = [6, 5, 4, 2, 3, 7].map(colour).filter(style => style !== verdictColour(subject.verdict));
  /** @type {(type: string) => string} */
  const typeColour = type => colours[types.indexOf(type) % colours.length];

  /** @type {(laneBar: LaneBar) => HTMLElement} */
  const drawBar = ([from, length, event, count, busy, seq, flags]) => {
    const type = data.names[event];
    const label = count > 1 ? `${plural(count, 'event')}, the longest of them ${type}: ${usText(busy)} in all` :
      `${type} #${seq}: ${usText(busy)}${flags & IS_OPEN ? ', and not ended' : ''}`;
    return html('span', {
      class: flags & IS_SUBJECT ? 'subject' : count > 1 ? 'many' : '',
      style: placed(from, from + length) + (flags & IS_SUBJECT ? verdictColour(subject.verdict) : typeColour(type)),
      title: `${label}, from ${offsetText(from)}`,
    }, count === 1 && percent(from + length) - percent(from) > 8 && label);
  };

  /** @type {(thread: Lanes['threads'][number]) => Stretch[]} */
  const unknownParts = ({knownFrom, knownTo}) => knownFrom >= knownTo ? [lanes] :
    [{from: lanes.from, to: knownFrom}, {from: knownTo, to: lanes.to}].filter(({from, to}) => percent(to) - percent(from) > 0.2);
  const hasDelay = percent(0) - percent(-subject.delay) > 1;
  const marks = lanes.marks.map(([at, text]) => `${offsetText(at)} "${data.names[text]}"`);

  return [
    html('div', {class: 'lanes'},
      lanes.threads.map(thread => [
        html('div', {class: thread.isOwn ? 'label own' : 'label'}, thread.name),
        html('div', {class: 'track'},
          unknownParts(thread).map(({from, to}) => html('i', {class: 'unknown', style: placed(from, to)})),
          thread.isOwn && hasDelay && html('i', {class: 'delay', style: placed(-subject.delay, 0)}),
          thread.bars.map(drawBar),
          lanes.marks.map(([at], i) => html('i', {class: 'mark', style: placed(at, at), title: marks[i]}))),
      ]),
      html('div'),
      html('div', {class: 'axis'}, roundTimes(lanes).map(time => html('span', {
        style: `left: ${percent(time)}%; translate: -${percent(time) > 95 ? 100 : percent(time) < 5 ? 0 : 50}%`,
      }, offsetText(time))))),
    legend(
      bars.some(([, , , , , , flags]) => flags & IS_SUBJECT) && html('span', {}, swatch(verdictColour(subject.verdict)), subject.name),
      hasDelay && html('span', {}, html('i', {class: 'sample delay'}), 'its delay'),
      types.map(type => html('span', {}, swatch(typeColour(type)), type)),
      lanes.threads.some(thread => unknownParts(thread).length > 0) &&
        html('span', {}, html('i', {class: 'sample unknown'}), 'not all known')),
    note(lanes.note,
      bars.some(([, , , count]) => count > 1) && ' A thin bar is several short events.',
      lanes.moreThreads > 0 && ` Left out: ${plural(lanes.moreThreads, 'thread')}.`,
      marks.length > 0 && ` Marks: ${marks.join(', ')}.`),
  ];
}
