// The controls of the selection. They are built once, so that typing is never interrupted.

/** @returns {() => void} What shows the state in the controls. */
function buildToolbar() {
  // One search is one step of the history, however many keys it took.
  let isTyping = false;
  const search = html('input', {
    type: 'search', 'aria-label': 'Search', placeholder: 'Search: a function, tag, host, verdict or time',
    onblur: () => isTyping = false,
    oninput: () => {
      const [before, after] = [state.search, search.value].map(text => JSON.stringify(parseSearch(text).stretch));
      update({search: search.value, incidents: '', ...before !== after && stretchState(null)}, {replace: isTyping});
      isTyping = true;
    },
  });
  addEventListener('popstate', () => isTyping = false);
  addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === search || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    search.focus();
  });

  /** @type {['host' | 'event' | 'verdict', string, string[]][]} */
  const choices = [['host', 'All hosts', HOSTS], ['event', 'All event types', EVENT_TYPES], ['verdict', 'All verdicts', VERDICTS]];
  const menus = choices.map(([key, all, values]) => {
    const menu = html('select', {name: key, 'aria-label': key, onchange: () => update({[key]: menu.value, incidents: ''})});
    return {key, all, values, menu};
  });

  const chips = html('div', {class: 'chips'});
  fill(byId('toolbar'), {}, [search, menus.map(({menu}) => menu), chips]);

  /** @type {(name: string, label: Child, changes: Partial<State>) => HTMLElement} */
  const chip = (name, label, changes) => html('button', {
    name,
    onclick: (/** @type {MouseEvent} */ event) => {
      update(changes);
      // The button is gone now. A click that came from the keyboard has no count.
      if (event.detail === 0) search.focus();
    },
  }, label);

  return () => {
    if (search.value !== state.search) search.value = state.search;
    for (const {key, all, values, menu} of menus) {
      // An address from another report can name what this one lacks.
      const options = distinct(state[key] ? [...values, state[key]] : values);
      menu.replaceChildren(html('option', {value: ''}, all), ...options.map(value => html('option', {value}, value)));
      menu.value = state[key];
      menu.hidden = options.length < 2 && !state[key];
    }
    const withoutTime = state.from ? stretchState(null) :
      {search: state.search.replace(new RegExp(TIME_PATTERN, 'i'), '').trim()};
    chips.replaceChildren(...flattened([
      selected.stretch && chip('stretch', [stretchText(selected.stretch), dim(' \u00d7')], withoutTime),
      SELECTION_KEYS.some(key => state[key]) &&
        chip('clear', 'Clear all', Object.fromEntries(SELECTION_KEYS.map(key => [key, '']))),
    ]));
  };
}
