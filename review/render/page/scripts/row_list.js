// A list of rows, one of which can be open. The state has the open row's id, and how many are
// shown.

const ROWS_AT_FIRST = 10;
const ROWS_PER_CLICK = 50;

/**
 * @template {{id: string}} Item
 * @param {object} list
 * @param {'incident' | 'flow' | 'death'} list.kind
 * @param {Item[]} list.items Those that are selected.
 * @param {Item | undefined} list.open It is shown even if it is far down, or not selected.
 * @param {(item: Item) => Child} list.heading
 * @param {(item: Item) => Child} list.breakdown
 * @returns {Child}
 */
function rowList({kind, items, open, heading, breakdown}) {
  const countKey = /** @type {const} */ (`${kind}s`);
  const first = items.slice(0, Math.max(Number(state[countKey]) || 0, ROWS_AT_FIRST));
  /** @type {(item: Item) => ?HTMLElement} */
  const summaryOf = item => controlNamed(`${kind} ${item.id}`);

  /** @type {(item: Item) => void} */
  const toggle = item => {
    // A row above may close, and this one must stay under the pointer.
    const before = summaryOf(item)?.getBoundingClientRect().top ?? 0;
    update({[kind]: item === open ? '' : item.id});
    scrollBy(0, (summaryOf(item)?.getBoundingClientRect().top ?? before) - before);
  };
  /** @type {(item: Item) => HTMLElement} */
  const row = item => html('details', {class: `row ${kind}`, ...item === open && {open: ''}},
    html('summary', {
      'data-focus': `${kind} ${item.id}`,
      onclick: (/** @type {MouseEvent} */ event) => {
        event.preventDefault();
        toggle(item);
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const next = first[first.indexOf(item) + ({ArrowUp: -1, ArrowDown: 1}[event.key] ?? NaN)];
        if (!next || item === open) return;
        event.preventDefault();
        summaryOf(next)?.focus();
      },
    }, heading(item)),
    item === open && html('div', {class: 'breakdown'}, breakdown(item)));

  const showMore = () => {
    update({[countKey]: String(first.length + ROWS_PER_CLICK)}, {replace: true});
    summaryOf(items[first.length])?.focus();
  };
  return [
    open && !items.includes(open) && [note('This one is open, but outside the selection:'), row(open)],
    first.map(row),
    open && items.indexOf(open) >= first.length && [note(`Number ${countText(items.indexOf(open) + 1)}:`), row(open)],
    items.length > first.length && html('p', {class: 'note more'}, html('button', {onclick: showMore}, 'Show more'),
      ` ${countText(first.length)} of ${countText(items.length)} shown.`),
  ];
}

/**
 * @param {{took: ?number, time: number, host: string}} item
 * @param {string} verdict
 * @param {Child} subject
 * @param {Child} why
 * @returns {Child}
 */
function rowHeading({took, time, host}, verdict, subject, why) {
  return [
    html('b', {class: 'took'}, usText(took)),
    verdictLabel(verdict),
    html('span', {class: 'subject'}, subject, HOSTS.length > 1 && [dim(' on '), html('span', {class: 'host'}, host)]),
    html('span', {class: 'time dim'}, timeText(time)),
    html('span', {class: 'why dim'}, why),
  ];
}
