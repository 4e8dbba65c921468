// Draws every view, then compares the keys that the scripts read with those in the data.
every('.incident summary').forEach(press);
every('.tabs button').forEach(press);
tell({
  read: keysRead.size,
  neverWritten: [...keysRead].filter(key => !keysWritten.has(key)),
  neverRead: [...keysWritten].filter(key => !keysRead.has(key)),
  // The colour of a verdict whose name is not in the log's vocabulary.
  unknownVerdict: every('main')[0].innerHTML.includes('--c-1'),
  breakdowns: every('.breakdown').map(node => node.textContent).join('\n'),
});
