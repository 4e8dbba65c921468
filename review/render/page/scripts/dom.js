// Builds elements. Strings become text nodes, never markup.

/** @typedef {Node | string | false | null | undefined | Children} Child Empty ones are skipped. */
/** @typedef {{[index: number]: Child, length: number}} Children */

/**
 * A name that begins with "on" is a listener. `data-focus` names a control, so that it has the
 * focus again after its section is drawn anew.
 * @typedef {Record<string, string | number | boolean | ((event: any) => void)>} Attributes
 */

/** @type {(child: Child) => (Node | string)[]} */
const flattened = child =>
  !child ? [] : typeof child === 'string' || child instanceof Node ? [child] : Array.from(child).flatMap(flattened);

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {Child} children
 * @returns {E}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, String(value));
  }
  for (const child of flattened(children)) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @type {(id: string) => HTMLElement} */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(name: string) => ?HTMLElement} */
const controlNamed = name => document.querySelector(`[data-focus="${CSS.escape(name)}"]`);

const COLOURS = 8;
const VERDICT_COLOURS = ['cpu', 'blocked', 'preempted', 'page_faults', 'throttled', 'paused', 'queued'];

/** @type {(index: number) => string} A style that sets the colour of a bar, a dot or a curve. */
const colour = index => `--colour: var(--c${index % COLOURS});`;

/** @type {(verdict: string) => string} */
const verdictColour = verdict => verdict === 'stuck' || verdict === 'died' ? '--colour: var(--alarm);' :
  colour(VERDICT_COLOURS.includes(verdict) ? VERDICT_COLOURS.indexOf(verdict) : COLOURS - 1);

/** In the order of States. */
const THREAD_STATES = [
  {name: 'on a CPU', style: verdictColour('cpu')},
  {name: 'waiting for a CPU', style: verdictColour('preempted')},
  {name: 'blocked', style: verdictColour('blocked')},
  {name: 'unknown', style: verdictColour('unknown')},
];

/** @type {(style: string) => HTMLElement} */
const swatch = style => html('span', {class: 'swatch', style});

/** @type {(verdict: string) => HTMLElement} */
const verdictLabel = verdict => html('span', {class: 'verdict'}, swatch(verdictColour(verdict)), verdict);

/** @type {(...children: Child[]) => Child} */
const note = (...children) => flattened(children).length > 0 && html('p', {class: 'note'}, children);

/** @type {(...children: Child[]) => HTMLElement} */
const dim = (...children) => html('span', {class: 'dim'}, children);

/** @type {(...entries: Child[]) => HTMLElement} */
const legend = (...entries) => html('div', {class: 'legend'}, entries);

/** @type {(text: string, ...controls: Child[]) => HTMLElement} */
const sectionTitle = (text, ...controls) => html('div', {class: 'title'}, html('h2', {}, text), controls);

/** @type {(heading: string, ...content: Child[]) => Child} Nothing, if it has no content. */
const block = (heading, ...content) =>
  flattened(content).length > 0 && html('div', {class: 'block'}, html('h3', {}, heading), content);
