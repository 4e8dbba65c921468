// What was gathered while an event ran: its chain of locks, other threads, and its stacks.

const STACKS_AT_FIRST = 5;

/** @type {(stack: Call) => Child} */
const stackList = stack => stack >= 0 &&
  html('ol', {class: 'stack code'}, framesOf(stack).map(frame => html('li', {}, frame)));

/** @type {(thread: OtherThread) => Child} */
const otherThread = ({who, doing, stack}) => [html('b', {}, who), doing && `: ${doing}`, stackList(stack)];

/**
 * @param {Evidence} evidence
 * @returns {Child}
 */
function lockChain({locks, isDeadlock}) {
  return block(isDeadlock ? 'Locks, in a deadlock' : 'Locks, from the one that it waited for',
    locks.length > 0 && html('ol', {class: 'chain'}, locks.map(({kind, holder}) =>
      html('li', {}, kind.replaceAll('_', ' '), holder ? [', held by ', otherThread(holder)] : ', which names no owner'))));
}

/**
 * @param {Evidence} evidence
 * @returns {Child}
 */
function stackBlock({stacks, whyNoStacks}) {
  const running = sum(stacks.map(each => each.isWaiting ? 0 : each.samples));
  const all = stacks.map(({samples, isWaiting, stack}, i) => html('details', i === 0 ? {open: ''} : {},
    html('summary', {}, swatch(verdictColour(isWaiting ? 'blocked' : 'cpu')),
      isWaiting ? 'where it waited' : `${countText(samples)} of ${plural(running, 'sample')}`,
      ' ', html('span', {class: 'dim code'}, framesOf(stack)[0])),
    stackList(stack)));
  const rest = all.splice(STACKS_AT_FIRST);
  return block(stacks.length > 1 ? 'Stacks, the commonest first' : 'Stack', all,
    rest.length > 0 && html('details', {}, html('summary', {}, plural(rest.length, 'rarer stack')), rest),
    note(whyNoStacks));
}

/**
 * @param {Evidence} evidence
 * @returns {Child} Those who stood in its way.
 */
function obstacleBlocks(evidence) {
  return [
    lockChain(evidence),
    block('Other threads that were busy', evidence.others.map(thread => html('div', {}, otherThread(thread)))),
    block('Likeliest to have had the CPU', table([['', 'number'], ['', 'name'], ['', 'text']],
      evidence.competitors.map(({share, name, who}) => [shareText(share, 1), name, dim(who)]))),
  ];
}
