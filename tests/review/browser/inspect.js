// Runs before the page's own scripts, and gives the tests their view of it.

const every = selector => [...document.querySelectorAll(selector)];

// What is to be seen of an element, with plain spaces.
const textOf = node => (node.innerText ?? node.textContent).replace(/\s+/g, ' ').trim();

const goBack = () => new Promise(resolve => {
  addEventListener('popstate', () => resolve(), {once: true});
  history.back();
});

async function middleOf(selector, text) {
  const node = every(selector).find(each => textOf(each).includes(text));
  if (!node) throw new Error(`there is no ${selector} with "${text}"`);
  node.scrollIntoView({block: 'center', inline: 'center'});
  await new Promise(requestAnimationFrame);
  const {x, y, width, height} = node.getBoundingClientRect();
  return {x: x + width / 2, y: y + height / 2};
}

// A point of the heat map that is well below any dot, in the column of its highest cell.
async function pointInSpike() {
  await middleOf('#heat svg', '');
  const chart = every('#heat svg')[0].getBoundingClientRect();
  const cells = every('#heat .cells').flatMap(path =>
    [...path.getAttribute('d').matchAll(/M(\d+) (\d+)H(\d+)/g)].map(match => match.slice(1).map(Number)));
  const [left, top, right] = cells.sort((a, b) => a[1] - b[1])[0];
  return {x: chart.x + (left + right) / 2, y: chart.y + top + 20};
}

// What must never be so, whatever the page shows.
function faults() {
  const found = performance.getEntriesByType('resource').map(entry => `a request for ${entry.name}`);
  found.push(...every('main')[0].innerHTML.match(/.{0,40}(NaN|Infinity|undefined|\bnull\b|\[object)/g) ?? []);
  if (document.documentElement.scrollWidth > innerWidth) found.push('the page is wider than its window');
  for (const body of every('tbody')) {
    for (const {cellIndex} of body.rows[0]?.cells ?? []) {
      if ([...body.rows].every(row => row.cells[cellIndex].textContent === '-')) found.push('a column of dashes');
    }
  }
  return found;
}

// Paths into the page's data, such as "incidents[].detail.lanes".
const keysWritten = new Set();
const keysRead = new Set();

// Returns a stand-in for a value, which notes each key that it has and each that is asked of it.
function watchKeys(value, path) {
  if (Array.isArray(value)) return value.map(item => watchKeys(item, `${path}[]`));
  if (value === null || typeof value !== 'object') return value;
  const pathOf = key => path ? `${path}.${String(key)}` : String(key);
  const members = Object.entries(value).map(([key, member]) => {
    keysWritten.add(pathOf(key));
    return [key, watchKeys(member, pathOf(key))];
  });
  return new Proxy(Object.fromEntries(members), {
    get(object, key) {
      keysRead.add(pathOf(key));
      return object[key];
    },
  });
}

// Like objects serve in several places, and not every place needs all of their keys.
const lastKeys = paths => new Set([...paths].map(path => path.split('.').at(-1)));
const keysNeverWritten = () => [...keysRead].filter(path => !keysWritten.has(path));
const keysNeverRead = () => [...lastKeys(keysWritten)].filter(key => !lastKeys(keysRead).has(key));

if (location.hash === '#watch-keys') {
  const parse = JSON.parse;
  JSON.parse = text => watchKeys(parse(text), '');
}

// Opens every row and every tab in turn, and returns the faults on the way.
function tryEverything() {
  const found = [];
  for (const selector of ['.row > summary', '.tabs button']) {
    for (let i = 0; i < every(selector).length; ++i) {
      every(selector)[i].click();
      found.push(...faults());
    }
  }
  return found;
}
