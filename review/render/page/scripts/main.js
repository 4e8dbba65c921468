// Draws each section from the state, and again whenever what it depends on has changed.

/**
 * Each depends on the selection and on the keys of the state that it names. One that draws nothing
 * is hidden.
 * @type {{id: string, draw: (section: HTMLElement) => Child, keys?: (keyof State)[], fitsWidth?: boolean, drawnFor?: string}[]}
 */
const SECTIONS = [
  {id: 'summary', draw: drawSummary},
  {id: 'deaths', draw: drawDeaths, keys: ['death', 'deaths']},
  {id: 'heat', draw: drawHeatMap, keys: ['chart', 'incident'], fitsWidth: true},
  {id: 'hosts', draw: drawHosts},
  {id: 'incidents', draw: drawIncidents, keys: ['incident', 'incidents']},
  {id: 'code', draw: drawCode, keys: ['code', 'frame'], fitsWidth: true},
  {id: 'flows', draw: drawFlows, keys: ['flow', 'flows']},
  {id: 'processes', draw: drawProcesses},
  {id: 'latency', draw: drawPercentiles, keys: ['percentiles', 'curves'], fitsWidth: true},
  {id: 'keys', draw: drawKeys},
  {id: 'spans', draw: drawSpans},
  {id: 'counters', draw: drawCounters},
  {id: 'left-out', draw: drawLeftOut},
];

const showStateInToolbar = buildToolbar();

function drawPage() {
  const focused = document.activeElement?.getAttribute('data-focus');
  const width = byId('toolbar').clientWidth;
  selected = new Selected(state);
  showStateInToolbar();
  for (const section of SECTIONS) {
    const inputs = JSON.stringify([[...SELECTION_KEYS, ...section.keys ?? []].map(key => state[key]), section.fitsWidth && width]);
    if (inputs === section.drawnFor) continue;
    section.drawnFor = inputs;
    const node = byId(section.id);
    // A table that was scrolled to reach one of its buttons stays there.
    const scrolled = [...node.querySelectorAll(':scope > .scroll')].map(each => [each.scrollLeft, each.scrollTop]);
    node.hidden = false;
    node.replaceChildren(...flattened(section.draw(node)));
    node.hidden = !node.hasChildNodes();
    node.querySelectorAll(':scope > .scroll').forEach((each, i) => scrolled[i] && each.scrollTo(scrolled[i][0], scrolled[i][1]));
  }
  if (focused && document.activeElement === document.body) controlNamed(focused)?.focus({preventScroll: true});
}

addEventListener('popstate', () => {
  const before = state;
  state = stateInAddress();
  drawPage();
  if (state.incident && state.incident !== before.incident) revealOpenRow();
});
addEventListener('resize', drawPage);

drawScale();
drawPage();
// The page's height may have brought a scroll bar, which leaves the charts less width.
drawPage();
revealOpenRow();
