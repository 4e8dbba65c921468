// Runs before the page's own scripts.

const pageErrors = [];
addEventListener('error', event => pageErrors.push(event.message));
addEventListener('securitypolicyviolation', event => pageErrors.push(event.blockedURI));

// Paths into the page's data, such as "incidents[].detail.onCpu".
/** @type {Set<string>} */
const keysWritten = new Set();
/** @type {Set<string>} */
const keysRead = new Set();

/**
 * Notes each key that a value has, and each that is later asked of it.
 * @param {unknown} value
 * @param {string} path
 * @returns {unknown} A stand-in for the value.
 */
function watchKeys(value, path) {
  if (Array.isArray(value)) return value.map(item => watchKeys(item, `${path}[]`));
  if (value === null || typeof value !== 'object') return value;
  /** @type {(key: string | symbol) => string} */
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

const parseJson = JSON.parse;
JSON.parse = text => watchKeys(parseJson(text), '');

const every = selector => [...document.querySelectorAll(selector)];
const press = node => node.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}));

// Leaves the result in the page, for --dump-dom to print.
function tell(found) {
  const node = document.createElement('script');
  node.id = 'found';
  node.type = 'application/json';
  node.textContent = JSON.stringify({...found, errors: pageErrors}).replaceAll('<', '\\u003c');
  document.body.append(node);
}
