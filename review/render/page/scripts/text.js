// Figures and times as text, in the forms of the text report.

/** @type {(count: number) => string} */
const countText = count => Math.round(count).toLocaleString('en-US');

/** @type {(count: number, noun: string) => string} */
const plural = (count, noun) => `${countText(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;

/** @type {(time: number) => string} Such as "2026-01-05T09:14:07.120Z". */
const isoText = time =>
  new Date(Math.min(Math.max(Math.floor((data.origin + time) / 1000), -6e13), 25e13)).toISOString();

/** @type {(time: number) => string} Such as "2026-01-05 09:14:07.120". */
const timeText = time => isoText(time).slice(0, 23).replace('T', ' ');

/**
 * @param {string} text A date and a time in UTC, as in ISO 8601.
 * @returns {number} NaN if it is none.
 */
function timeOf(text) {
  return Date.parse(text.endsWith('Z') ? text : `${text}Z`) * 1000 - data.origin;
}

/**
 * @param {Stretch} stretch
 * @returns {string}
 */
function stretchText({from, to}) {
  const [first, last] = [from, to].map(time => timeText(time).slice(0, to - from < 60e6 ? 23 : 19));
  const text = `${first} to ${first.slice(0, 10) === last.slice(0, 10) ? last.slice(11) : last}`;
  return text.replace(/\.000( to .*)\.000$/, '$1');
}

/**
 * @param {?number} us
 * @returns {?string}
 */
function usText(us) {
  if (us === null) return null;
  const [value, unit] = us >= 999950 ? [us / 1e6, 's'] : us >= 999.5 ? [us / 1e3, 'ms'] : [us, 'us'];
  const decimals = unit === 's' ? (value < 99.995 ? 2 : 0) : value < 9.995 ? 2 : value < 99.95 || unit === 'ms' ? 1 : 0;
  return `${value.toFixed(decimals)}\u00a0${unit}`;
}

/** @type {(us: number) => string} For an axis: "10 ms", and not "10.0 ms". */
const roundUsText = us => String(usText(us)).replace(/(\.\d*[1-9])0(?=\s)|\.0+(?=\s)/, '$1');

/**
 * @param {number} part
 * @param {number} whole
 * @returns {?string}
 */
function shareText(part, whole) {
  if (!(whole > 0)) return null;
  return part > 0 && part < whole / 200 ? '<1%' : `${Math.round(100 * part / whole)}%`;
}

/**
 * @param {string} name
 * @param {?number} value
 * @returns {?string} A time, for the counters that count nanoseconds.
 */
function counterText(name, value) {
  if (value === null) return null;
  if (name === 'task-clock' || name === 'cpu-clock') return usText(value / 1000);
  return value >= 999.5 ? countText(value) : String(Number(value.toPrecision(3)));
}

/** @type {(series: {event: string, resource: string}) => string} */
const seriesName = ({event, resource}) => resource ? `${event} on resource ${resource}` : event;

/** @type {(numbers: number[]) => number} */
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
