// How processes ended, and which `dwell run` could not measure.

/** @returns {Child} */
function drawProcesses() {
  if (data.processes.length === 0) return null;
  const rows = data.processes.filter(({host, time}) => selected.hasHost(host) && selected.touches({from: time, to: time}));
  return [
    sectionTitle('Processes, failures first'),
    table([['pid', 'number'], ['program', 'name'], ['time (UTC)'], ['host', 'name'], ['outcome', 'text'], ['why', 'text']],
      rows.map(({pid, program, time, host, outcome, why}) => [String(pid), program, timeText(time), host, outcome, why])),
    rows.length === 0 && note('None ended in the selection.'),
  ];
}
