// The page's one state. It lives in the address, after the "#", so a reload, Back, or a link that
// is sent to someone else gives the same view.

const DEFAULT_STATE = Object.freeze({
  // What is selected. The times are as in ISO 8601.
  from: '',
  to: '',
  host: '',
  event: '',
  verdict: '',
  search: '',
  // The ids of what is open.
  incident: '',
  flow: '',
  death: '',
  // How each section shows it.
  chart: '',
  incidents: '',
  flows: '',
  deaths: '',
  percentiles: '',
  curves: '',
  code: '',
  frame: '',
});

/** @typedef {Record<keyof typeof DEFAULT_STATE, string>} State */

const STATE_KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULT_STATE));

/** @returns {State} */
function stateInAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  /** @type {State} */
  const found = {...DEFAULT_STATE};
  for (const key of STATE_KEYS) found[key] = parameters.get(key) ?? '';
  return found;
}

let state = stateInAddress();

/**
 * @param {Partial<State>} changes
 * @returns {string}
 */
function addressWith(changes) {
  const entries = Object.entries({...state, ...changes}).filter(([, value]) => value);
  return `#${String(new URLSearchParams(entries)).replaceAll('%3A', ':')}`;
}

/**
 * Changes the state, and draws what depends on it.
 * @param {Partial<State>} changes
 * @param {{replace?: boolean}} how With `replace`, Back skips the present view.
 */
function update(changes, {replace = false} = {}) {
  const address = addressWith(changes);
  if (address === addressWith({})) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  state = stateInAddress();
  drawPage();
}

/**
 * A link to another state of this page.
 * @param {Partial<State>} changes
 * @param {Child} label
 * @param {() => void} follow
 * @returns {HTMLElement}
 */
function stateLink(changes, label, follow = () => update(changes)) {
  // The rest of the state can change while the link stays.
  /** @type {() => void} */
  const refresh = () => link.setAttribute('href', addressWith(changes));
  const link = html('a', {
    href: addressWith(changes), 'data-focus': JSON.stringify(changes), onpointerenter: refresh, onfocus: refresh,
    onclick: (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      follow();
    },
  }, label);
  return link;
}

/**
 * @template {string} Value
 * @param {keyof State} key
 * @param {[Value, string][]} choices Each value, and its label. The first is the default.
 * @returns {[Value, Child]} The value in force, and the buttons that choose it.
 */
function tabs(key, choices) {
  const [chosen] = choices.find(([value]) => value === state[key]) ?? choices[0];
  return [chosen, choices.length > 1 && html('div', {class: 'tabs'}, choices.map(([value, label], i) =>
    html('button', {
      'aria-pressed': value === chosen, 'data-focus': `${key} ${value}`,
      onclick: () => update({[key]: i === 0 ? '' : value}),
    }, label)))];
}
