// How the processes under `dwell run` ended, and which were not measured.

function drawProcesses(section) {
  if (data.processes.length === 0) return section.remove();
  const list = table([['pid', 'number'], ['program'], ['time (UTC)'], ['host'], ['outcome', 'wraps'], ['why', 'wraps']],
    data.processes.map(({pid, program, time, host, outcome, why}) =>
      [String(pid), program, timeText(time), host, outcome, why]));
  section.append(html('div', {class: 'list'}, list),
    note(`${countText(data.processes.length)} of ${countText(data.processTotal)} shown.`));
}

