// The page's data, as the *_data.cc files write it.
//
// Durations are in microseconds, and times in microseconds from `origin`. A figure that is unknown
// is null, and a text that is unknown is empty.

/** @typedef {number} Name An index into `names`. */
/** @typedef {number} Call An index into `calls` for a stack's innermost frame, or -1. */
/** @typedef {[name: string, value: string][]} Facts */
/** @typedef {number[]} States Time on a CPU, waiting for one, blocked, and unknown. */

/**
 * A figure on one host over one stretch of time. `rows` is a histogram: counts in order of row,
 * where a negative number skips rows. `buckets` has a Name and a time, in turn.
 * @typedef {[host: Name, from: number, to: number, count: number, slow: number, total: number,
 *   max: ?number, rows: number[], buckets: number[]]} Slice
 */

/**
 * @typedef {object} Figures
 * @property {number} count
 * @property {number} slow
 * @property {number} total
 * @property {?number} p50
 * @property {?number} p99
 * @property {?number} max
 */

/** @typedef {Figures & {slices: ?Slice[]}} Measure The whole report's figures, and their slices. */
/** @typedef {{name: string, time: Measure}} NamedMeasure */
/** @typedef {NamedMeasure & {error: number}} KeyRow */
/** @typedef {'delay' | 'cost'} Quantity */
/** @typedef {{name: string, value: ?number, usual: ?number}} Counter */

/**
 * One event type on one resource.
 * @typedef {object} Series
 * @property {string} id
 * @property {string} event
 * @property {string} resource Empty if there is only one.
 * @property {Measure} delay
 * @property {Measure} cost
 * @property {Record<Quantity, number[]>} curves Point i has i / `pointsPerNine` nines.
 * @property {number[]} buckets As in a Slice.
 * @property {NamedMeasure[]} spans
 * @property {(Counter & {of: string, events: number})[]} counters Means over records.
 */

/**
 * @typedef {object} Code
 * @property {[Call, States][]} stacks Each begins with the event type and the bucket.
 * @property {[line: Name, inFunction: Name, States][]} lines
 */

/** @typedef {{who: string, doing: string, stack: Call}} OtherThread */

/**
 * @typedef {object} Evidence
 * @property {Facts} request
 * @property {Facts} wait
 * @property {boolean} isDeadlock
 * @property {{kind: string, holder: ?OtherThread}[]} locks
 * @property {OtherThread[]} others
 * @property {{name: string, who: string, share: number}[]} competitors
 * @property {{samples: number, isWaiting: boolean, stack: Call}[]} stacks
 * @property {string} whyNoStacks
 * @property {Facts} missing
 */

/** @typedef {{name: string, us: ?number, usual: ?number, site: string}} Part */

/**
 * Where the time of an event that ended went.
 * @typedef {object} Account
 * @property {{verdict: string, us: number, place: string, function: string, on: string}[]} causes
 * @property {Part} delay
 * @property {Part} cost
 * @property {Part[]} parts
 * @property {?number} onCpu
 * @property {?number} runnable
 * @property {?number} blocked
 * @property {string} whyNoThreadTimes
 * @property {Counter[]} counters
 * @property {?number} countersWindow
 */

/**
 * One event, or `count` short ones that ran for `busy` in all. `flags` has IS_OPEN and IS_SUBJECT.
 * @typedef {[from: number, length: number, event: Name, count: number, busy: number,
 *   seq: ?number, flags: number]} LaneBar
 */

/**
 * Their times count from the beginning of the incident's event, or from the death.
 * @typedef {object} Lanes
 * @property {boolean} isFromDump
 * @property {string} note Where they come from, or why there are none.
 * @property {number} from
 * @property {number} to
 * @property {{name: string, isOwn: boolean, knownFrom: number, knownTo: number,
 *   bars: LaneBar[]}[]} threads
 * @property {number} moreThreads
 * @property {[at: number, text: Name][]} marks
 */

/**
 * @typedef {object} Death
 * @property {string} id
 * @property {string} host
 * @property {string} program
 * @property {number} pid
 * @property {number} time
 * @property {string} outcome
 * @property {string} why
 * @property {{event: string, seq: number, tid: number, us: ?number, bucket: string,
 *   tags: string}[]} openEvents The longest first.
 * @property {Lanes} lanes
 */

/**
 * @typedef {object} Detail
 * @property {Facts} facts
 * @property {Facts} tags
 * @property {?Account} account
 * @property {Evidence} evidence
 * @property {Code} code
 * @property {Lanes} lanes
 */

/**
 * @typedef {object} Incident
 * @property {string} id
 * @property {string} host
 * @property {string} event
 * @property {string} resource
 * @property {string} request Its commands, under `dwell run`.
 * @property {string} verdict
 * @property {boolean} isHang
 * @property {number} time
 * @property {number} took
 * @property {?number} delay
 * @property {number} cost
 * @property {number} othersDelay The longest delay of the events that it made late.
 * @property {string} why
 * @property {string} path
 * @property {string[]} effects
 * @property {string} flow The id of the slowest flow that it held up.
 * @property {?Detail} detail
 */

/**
 * @typedef {object} Flow
 * @property {string} id
 * @property {string} type
 * @property {string} host
 * @property {string} why
 * @property {number} time
 * @property {number} took
 * @property {Facts} tags
 * @property {{name: string, isWait: boolean, from: number, us: number, thread: string,
 *   event: string}[]} rows `event` is the id of the stage, or of what held it up.
 */

/**
 * @typedef {object} PageData
 * @property {string[]} logs
 * @property {string[]} binaries
 * @property {Facts} filters The flags that the page was written with.
 * @property {string} scale What the report covers, and what it does not.
 * @property {string[]} findings
 * @property {number} origin Microseconds since 1970.
 * @property {number} length
 * @property {?number} events
 * @property {number} slow
 * @property {number} records
 * @property {boolean} recordsAreFiltered By verdict or tag, which summaries know nothing of.
 * @property {boolean} isOutside The logs are of `dwell run`.
 * @property {number} lowestUs
 * @property {number} rowsPerDoubling
 * @property {number} pointsPerNine
 * @property {Record<Quantity, ?Slice[]>} overall
 * @property {{name: string, delay: Measure, cost: Measure}[]} hosts
 * @property {{event: string, verdict: string, slices: ?Slice[]}[]} slowRecords
 * @property {Series[]} series
 * @property {(NamedMeasure & {parts: NamedMeasure[]})[]} flowTypes
 * @property {{name: string, ofEvents: KeyRow[], ofFlows: KeyRow[]}[]} keyTypes
 * @property {Incident[]} incidents Hangs first, and then the worst.
 * @property {?number} incidentsCutAt Past so many, there is only the worst of each kind.
 * @property {Flow[]} flows The slowest first.
 * @property {{pid: number, program: string, time: number, host: string, outcome: string,
 *   why: string}[]} processes
 * @property {Death[]} deaths
 * @property {Code} code
 * @property {string[]} warnings
 * @property {string[]} names
 * @property {[caller: Call, name: Name][]} calls
 * @property {{count: number, what: string}[]} leftOut
 */

/** @type {PageData} */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');

const incidentsById = new Map(data.incidents.map(incident => [incident.id, incident]));
const flowsById = new Map(data.flows.map(flow => [flow.id, flow]));

/**
 * @param {Call} call
 * @returns {string[]} Its frames, the innermost first.
 */
function framesOf(call) {
  const frames = [];
  for (; call >= 0; call = data.calls[call][0]) frames.push(data.names[data.calls[call][1]]);
  return frames;
}

/** @typedef {{from: number, to: number}} Stretch */

/** @type {(incident: Incident) => Stretch} */
const stretchOf = ({time, delay, cost, took, verdict}) =>
  ({from: time - (delay ?? 0), to: time + (verdict === 'stuck' ? took : cost)});

/** From the first that the logs tell of to the last. */
const WHOLE_TIME = {
  from: 0,
  to: Math.min(1e15, Math.max(1000, data.length,
    ...data.incidents.map(incident => stretchOf(incident).to), ...data.deaths.map(death => death.time))),
};

/** @type {(texts: string[]) => string[]} */
const distinct = texts => [...new Set(texts)].sort((a, b) => a.localeCompare(b, 'en', {numeric: true}));

const HOSTS = distinct([
  ...data.hosts.map(host => host.name),
  ...[...data.incidents, ...data.processes].map(each => each.host)]);
const EVENT_TYPES = distinct([...data.series, ...data.incidents].map(each => each.event));
const VERDICTS = distinct([...data.slowRecords, ...data.incidents].map(each => each.verdict));
