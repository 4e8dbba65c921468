function drawSummary() {
  const [scale, ...findings] = data.findings;
  document.getElementById('scale').append(scale);
  const short = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 3});
  const tile = (value, label) => html('div', {}, html('b', {}, value), label);
  const amount = count => count == null ? '-' : count < 1e7 ? countText(count) : short.format(count);
  document.getElementById('tiles').append(
    tile(amount(data.slow), 'slow events'),
    tile(amount(data.events), 'events in all'),
    tile(usText(data.incidents[0]?.took), 'worst incident'),
    tile(data.chosen ? '-' : amount(data.slow - data.records), 'slow with no record'));
  fill(document.getElementById('findings'), {}, (findings.length > 0 ? findings : [scale]).map(text => {
    const lead = text.indexOf(': ') + 1 || text.length;
    return html('li', {}, html('b', {}, text.slice(0, lead)), text.slice(lead));
  }));
}

drawSummary();
drawHeatMap(document.getElementById('heat'), drawIncidents(document.getElementById('incidents')));
drawProcesses(document.getElementById('processes'));
drawLatency(document.getElementById('latency'));
drawCode(document.getElementById('code'));
