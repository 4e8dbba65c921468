// The commands that the page offers, ready to paste into a shell.

/** @type {(word: string) => string} */
const shellWord = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll('\'', '\'\\\'\'')}'`;

/**
 * @param {string} subcommand
 * @param {string[]} flags
 * @returns {HTMLElement}
 */
function commandLine(subcommand, flags) {
  const binaries = subcommand === 'timeline' ? [] : data.binaries.flatMap(folder => ['--binaries', folder]);
  const text = ['dwell', subcommand, ...new Set(data.logs), ...binaries, ...flags].map(shellWord).join(' ');
  const code = html('code', {}, text);
  const button = html('button', {
    onclick: () => {
      // It stays selected, for a browser that lets no page write to the clipboard.
      getSelection()?.selectAllChildren(code);
      navigator.clipboard?.writeText(text).then(() => button.textContent = 'Copied', () => {});
    },
  }, 'Copy');
  return html('div', {}, html('div', {class: 'command'}, code, button),
    data.logs.includes('-') && note('A log came through a pipe, so pipe it in again.'));
}

/** @returns {HTMLElement} The command for a page of the selection alone. */
function narrowingCommand() {
  const {stretch, hosts, event, verdicts} = selected;
  const recordVerdicts = verdicts.filter(verdict => data.slowRecords.some(each => each.verdict === verdict));
  /** @type {Facts} */
  const flags = [
    ['--since', stretch ? isoText(stretch.from) : ''],
    ['--until', stretch ? isoText(stretch.to) : ''],
    ['--host', hosts.join(',')],
    ['--event', event],
    ['--verdict', recordVerdicts.join(',')],
  ];
  const own = flags.filter(([, value]) => value);
  const inherited = data.filters.filter(([flag]) => !own.some(([ownFlag]) => ownFlag === flag));
  return commandLine('report', [...inherited.flat(), ...own.flat(), '--html', 'selection.html']);
}
