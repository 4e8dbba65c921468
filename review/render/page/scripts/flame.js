// A flame graph with its root at the top, and the hottest lines. Colour tells time on a CPU from
// waiting, and either can be shown alone.

const FRAME_HEIGHT_PX = 22;
const NARROWEST_FRAME_PX = 3;
const HOTTEST_LINES = 10;

/** @typedef {{name: string, states: States, us: number, parent: ?Frame, children: Map<string, Frame>}} Frame */

/** @type {(a: States, b: States) => States} */
const addStates = (a, b) => a.map((us, i) => us + b[i]);

/** @type {(states: States) => string} */
const statesText = states =>
  states.flatMap((us, i) => us > sum(states) / 200 ? `${usText(us)} ${THREAD_STATES[i].name}` : []).join(', ');

/**
 * @param {Code['stacks']} stacks
 * @returns {Frame} The root.
 */
function flameTree(stacks) {
  /** @type {(name: string, parent: ?Frame) => Frame} */
  const newFrame = (name, parent) => ({name, parent, states: [0, 0, 0, 0], us: 0, children: new Map()});
  const root = newFrame('all', null);
  for (const [stack, states] of stacks.filter(([, states]) => sum(states) > 0)) {
    const path = [root];
    for (const name of framesOf(stack).reverse()) {
      const parent = path[path.length - 1];
      const child = parent.children.get(name) ?? newFrame(name, parent);
      parent.children.set(name, child);
      path.push(child);
    }
    for (const frame of path) {
      frame.states = addStates(frame.states, states);
      frame.us += sum(states);
    }
  }
  return root;
}

/** @type {(frame: Frame) => Frame[]} From the root down to it. */
const pathTo = frame => frame.parent ? [...pathTo(frame.parent), frame] : [frame];

/**
 * @param {Frame} frame
 * @returns {string} A background with a band for each state, as wide as its share.
 */
function frameBackground({states, us}) {
  let end = 0;
  const bands = states.flatMap((part, i) =>
    part > 0 ? `var(--state${i}) ${end}% ${end += 100 * part / us}%` : []);
  return `background: linear-gradient(90deg, ${bands.join(', ')});`;
}

/**
 * Draws the frame that the state names at full width, under its callers.
 * @param {Frame} root
 * @param {number} width
 * @returns {HTMLElement}
 */
function flameGraph(root, width) {
  const zoomed = state.frame.split('\n').reduce((frame, name) => frame.children.get(name) ?? frame, root);
  /** @type {HTMLElement[]} */
  const buttons = [];
  let deepest = 0;
  /** @type {(frame: Frame, left: number, share: number) => void} */
  const place = (frame, left, share) => {
    const names = pathTo(frame).slice(1).map(each => each.name);
    const title = `${frame.name}\n${shareText(frame.us, root.us)}: ${statesText(frame.states)}`;
    deepest = Math.max(deepest, names.length);
    buttons.push(html('button', {
      style: `${frameBackground(frame)} top: ${names.length * FRAME_HEIGHT_PX}px; left: ${100 * left}%; width: ${100 * share}%`,
      title, 'aria-label': title, 'data-focus': `frame ${names.join('\n')}`, tabindex: share > 0.05 ? 0 : -1,
      onclick: () => update({frame: names.join('\n')}),
    }, share * width > 24 && (names.length > 2 ? frame.name.split('::').slice(-2).join('::') : frame.name)));
  };
  /** @type {(frame: Frame, left: number) => void} */
  const descend = (frame, left) => {
    if (frame.us / zoomed.us * width < NARROWEST_FRAME_PX) return;
    place(frame, left, frame.us / zoomed.us);
    for (const child of [...frame.children.values()].sort((a, b) => b.us - a.us)) {
      descend(child, left);
      left += child.us / zoomed.us;
    }
  };
  for (const caller of pathTo(zoomed).slice(0, -1)) place(caller, 0, 1);
  descend(zoomed, 0);
  return html('div', {class: 'flame', style: `height: ${(deepest + 1) * FRAME_HEIGHT_PX}px`}, buttons);
}

/**
 * @param {Code['lines']} lines
 * @param {number} totalUs
 * @returns {Child}
 */
function hottestLines(lines, totalUs) {
  /** @type {Map<string, Code['lines'][number]>} */
  const merged = new Map();
  for (const [line, inFunction, states] of lines) {
    const key = `${line} ${inFunction}`;
    merged.set(key, [line, inFunction, addStates(states, merged.get(key)?.[2] ?? [0, 0, 0, 0])]);
  }
  const hottest = [...merged.values()].filter(([, , states]) => sum(states) > totalUs / 1000)
    .sort((a, b) => sum(b[2]) - sum(a[2])).slice(0, HOTTEST_LINES);
  return table([['time', 'number'], ['share', 'number'], ['', 'share'], ['mostly'], ['line', 'code'], ['function', 'code']],
    hottest.map(([line, inFunction, states]) => {
      const {name, style} = THREAD_STATES[states.indexOf(Math.max(...states))];
      return [usText(sum(states)), shareText(sum(states), totalUs), statesBar(states, totalUs),
        [swatch(style), name], data.names[line], data.names[inFunction]];
    }));
}

/**
 * @param {HTMLElement} section
 * @returns {Child}
 */
function drawCode(section) {
  if (data.code.stacks.length === 0) return null;
  const [kind, buttons] = tabs('code', [['all', 'All time'], ['cpu', 'On a CPU'], ['waiting', 'Waiting']]);
  const shown = {all: [1, 1, 1, 1], cpu: [1, 0, 0, 0], waiting: [0, 1, 1, 0]}[kind];
  /** @type {(states: States) => States} */
  const only = states => states.map((us, i) => us * shown[i]);
  const codes = selected.isAll ? [data.code] : selected.incidents.flatMap(incident => incident.detail?.code ?? []);
  const root = flameTree(codes.flatMap(code => code.stacks).map(([stack, states]) => [stack, only(states)]));
  const title = sectionTitle('Where the slow time went', buttons);
  if (!(root.us > 0)) return [title, note('No such time is in the selection.')];
  return [
    title, flameGraph(root, widthWithin(section)),
    legend(root.states.map((us, i) =>
      us > root.us / 1000 && html('span', {}, swatch(THREAD_STATES[i].style), `${THREAD_STATES[i].name} ${usText(us)}`))),
    hottestLines(codes.flatMap(code => code.lines).map(([line, name, states]) => [line, name, only(states)]), root.us),
    note(`The cost of ${selected.isAll ? 'every event with a record' : `${plural(codes.length, 'incident')} in the selection`}. `,
      'From the top: event types, buckets, then stacks. Click a frame to zoom.'),
    data.warnings.map(warning => note(warning)),
  ];
}
