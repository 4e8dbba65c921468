// How the processes under `dwell run` ended, and which were not measured.

/**
 * @typedef {object} ProcessRow
 * @property {number} pid
 * @property {string} program
 * @property {number} time Microseconds since 1970.
 * @property {string} host
 * @property {string} outcome
 * @property {string} why
 */

/**
 * Fills the section, or removes it if the logs name no such process.
 * @param {HTMLElement} section
 * @returns {void}
 */
function drawProcesses(section) {
  /** @type {ProcessRow[]} */
  const rows = data.processes;
  if (rows.length === 0) return section.remove();
  const list = table([['pid', 'number'], ['program'], ['time (UTC)'], ['host'], ['outcome', 'wraps'], ['why', 'wraps']],
    rows.map(({pid, program, time, host, outcome, why}) =>
      [String(pid), program, timeText(time), host, outcome, why]));
  section.append(html('div', {class: 'list'}, list),
    note(`${countText(rows.length)} of ${countText(data.processTotal)} shown.`));
}

