// What the state selects: the controls and the search together. Every section draws from this.

class Selected {
  /** @param {State} from */
  constructor(from) {
    const search = parseSearch(from.search);
    const dragged = {from: timeOf(from.from), to: timeOf(from.to)};
    /** @type {(chosen: string, searched: string[]) => string[]} */
    const either = (chosen, searched) => distinct(chosen ? [chosen, ...searched] : searched);

    /** @type {?Stretch} A drag comes after a search, and narrows it. */
    this.stretch = dragged.from < dragged.to ? dragged : search.stretch;
    // An empty list lets all through.
    this.hosts = HOSTS.length === 1 && from.host === HOSTS[0] ? [] : either(from.host, search.hosts);
    this.verdicts = either(from.verdict, search.verdicts);
    this.event = from.event;
    this.words = search.words;

    /** Whether summaries are chosen among. They know neither verdicts nor words. */
    this.cutsSummaries = Boolean(this.stretch) || HOSTS.some(host => !this.hasHost(host)) ||
      this.hosts.some(host => !HOSTS.includes(host));
    this.cutsRecordsOnly = this.verdicts.length + this.words.length > 0;
    this.isAll = !this.cutsSummaries && !this.cutsRecordsOnly && !this.event;

    /** For comparing hosts. */
    this.incidentsOfAnyHost = data.incidents.filter(incident => this.touches(stretchOf(incident)) &&
      this.hasEvent(incident.event) && this.hasVerdict(incident.verdict) && this.hasWords(incident));
    this.incidents = this.incidentsOfAnyHost.filter(incident => this.hasHost(incident.host));
  }

  /** @param {string} host */
  hasHost(host) {
    return this.hosts.length === 0 || this.hosts.includes(host);
  }

  /** @param {string} event */
  hasEvent(event) {
    return !this.event || this.event === event;
  }

  /** @param {string} verdict */
  hasVerdict(verdict) {
    return this.verdicts.length === 0 || this.verdicts.includes(verdict);
  }

  /** @param {Incident | Flow} item */
  hasWords(item) {
    return this.words.every(word => word.test(searchTextOf(item)));
  }

  /** @param {Stretch} other */
  touches({from, to}) {
    return !this.stretch || (from < this.stretch.to && (to > this.stretch.from || from === this.stretch.from));
  }

  /**
   * A slice counts whole if any of it is in the stretch, as a summary does for --since.
   * @param {Slice[]} slices
   * @param {(host: string) => boolean} hasHost
   * @returns {Slice[]}
   */
  slicesOf(slices, hasHost = host => this.hasHost(host)) {
    return slices.filter(([host, from, to]) => hasHost(data.names[host]) && this.touches({from, to}));
  }
}

let selected = new Selected(state);

/** The keys of the state that `selected` depends on. @type {(keyof State)[]} */
const SELECTION_KEYS = ['from', 'to', 'host', 'event', 'verdict', 'search'];

/** @type {(stretch: ?Stretch) => Partial<State>} The address keeps milliseconds. */
const stretchState = stretch =>
  stretch ? {from: isoText(stretch.from), to: isoText(stretch.to + 999)} : {from: '', to: ''};
