// Reads the search box. A host, a verdict or a time in it selects just as its own control does.
// Every other word, or phrase in quotes, must be somewhere in an incident.

const DAY_US = 86400e6;
const DATE_PATTERN = String.raw`\d{4}-\d\d-\d\d`;
const CLOCK_PATTERN = String.raw`\d\d?:\d\d(?::\d\d(?:\.\d+)?)?`;
const MOMENT_PATTERN = `(?:(${DATE_PATTERN})[ t])?(${CLOCK_PATTERN})z?`;
// A moment, two of them, or a day.
const TIME_PATTERN = new RegExp(
  String.raw`(?<=^|\s)(?:${MOMENT_PATTERN}(?:\s*(?:-|\.\.|to)\s*${MOMENT_PATTERN})?|(${DATE_PATTERN}))(?=\s|$)`);

/**
 * The minute or the second that a clock's reading names.
 * @param {string} date
 * @param {string} clock
 * @returns {Stretch}
 */
function stretchAt(date, clock) {
  const [hours, minutes, seconds] = clock.split(':').map(Number);
  const from = timeOf(`${date}T00:00`) + ((hours * 60 + minutes) * 60 + Math.floor(seconds ?? 0)) * 1e6;
  return {from, to: from + (seconds === undefined ? 60e6 : 1e6)};
}

/**
 * Without a date, it is the last such time in the logs.
 * @param {RegExpExecArray} match Of TIME_PATTERN.
 * @returns {Stretch}
 */
function searchedStretch([, date, clock, lastDate, lastClock, day]) {
  if (day) return {from: timeOf(`${day}T00:00`), to: timeOf(`${day}T00:00`) + DAY_US};
  const firstDate = date ?? isoText(WHOLE_TIME.to).slice(0, 10);
  let {from, to} = stretchAt(firstDate, clock);
  if (lastClock) to = stretchAt(lastDate ?? firstDate, lastClock).to;
  if (to <= from && !lastDate) to += DAY_US;
  if (!date && from > WHOLE_TIME.to && to - DAY_US > WHOLE_TIME.from) [from, to] = [from - DAY_US, to - DAY_US];
  return {from, to};
}

/**
 * A number at the end of a word must end there, so that "mq1" does not find "mq10".
 * @param {string} word
 * @returns {RegExp}
 */
function wordPattern(word) {
  return new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') + (/\d$/.test(word) ? '(?!\\d)' : ''));
}

/**
 * @param {string} text
 * @returns {{stretch: ?Stretch, hosts: string[], verdicts: string[], words: RegExp[]}}
 */
function parseSearch(text) {
  /** @type {ReturnType<typeof parseSearch>} */
  const found = {stretch: null, hosts: [], verdicts: [], words: []};
  const unquoted = text.toLowerCase().replace(/"([^"]*)"?/g, (_, phrase) => {
    if (phrase) found.words.push(wordPattern(phrase));
    return ' ';
  });
  const time = TIME_PATTERN.exec(unquoted);
  const stretch = time && searchedStretch(time);
  if (stretch && stretch.from < stretch.to) found.stretch = stretch;
  for (const word of (found.stretch ? unquoted.replace(TIME_PATTERN, ' ') : unquoted).match(/\S+/g) ?? []) {
    const host = HOSTS.find(name => name.toLowerCase() === word);
    if (host) found.hosts.push(host);
    else if (VERDICTS.includes(word) || VERDICT_COLOURS.includes(word)) found.verdicts.push(word);
    else found.words.push(wordPattern(word));
  }
  return found;
}

/** @type {(facts: Facts) => string[]} */
const factTexts = facts => facts.map(([name, value]) => `${name}=${value}`);

/**
 * @param {Detail} detail
 * @returns {string[]}
 */
function detailTexts({facts, tags, account, evidence}) {
  const threads = [...evidence.others, ...evidence.locks.flatMap(lock => lock.holder ?? [])];
  return [
    ...[facts, tags, evidence.request, evidence.wait].flatMap(factTexts),
    ...account?.causes.flatMap(cause => [cause.verdict, cause.function, cause.on]) ?? [],
    ...account?.parts.flatMap(part => [part.name, part.site]) ?? [],
    ...threads.flatMap(thread => [thread.who, thread.doing]),
    ...evidence.locks.map(lock => lock.kind),
    ...evidence.competitors.map(competitor => competitor.name),
    ...new Set([...evidence.stacks, ...threads].flatMap(each => framesOf(each.stack))),
  ];
}

/** @type {WeakMap<Incident | Flow, string>} */
const searchTexts = new WeakMap();

/**
 * @param {Incident | Flow} item
 * @returns {string} All that a word is looked for in.
 */
function searchTextOf(item) {
  let text = searchTexts.get(item);
  if (text === undefined) {
    const own = 'rows' in item ? [item.type, ...factTexts(item.tags), ...item.rows.map(row => row.name)] :
      [seriesName(item), item.request, item.verdict, item.path, ...item.effects,
        ...item.detail ? detailTexts(item.detail) : []];
    text = [item.id, item.host, item.why, ...own].join('\n').toLowerCase();
    searchTexts.set(item, text);
  }
  return text;
}
