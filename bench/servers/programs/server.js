// An HTTP server on the port in its argument. Each path names a way to stall.
'use strict';

const STALL_MS = 150;

/** @type {object[]} */
let kept = [];

/** @type {Record<string, () => unknown>} */
const stalls = {
  '/spin': () => {
    for (const end = Date.now() + STALL_MS; Date.now() < end;);
  },
  // The collector's helper threads make the loop's thread wait for them, again and again.
  '/allocate': () => {
    kept = [];
    while (kept.length < 2e6) kept.push({list: [kept.length]});
  },
  '/collect': () => global.gc && global.gc(),
  '/hash': () => require('crypto').pbkdf2Sync('password', 'salt', 500000, 32, 'sha256'),
  '/child': () => require('child_process').execSync(`sleep ${STALL_MS / 1000}`),
  '/wait': () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STALL_MS),
};

const server = require('http').createServer((request, response) => {
  const stall = stalls[request.url || ''];
  if (stall) stall();
  response.end('ok');
});
server.keepAliveTimeout = 0;
server.listen(Number(process.argv[2]), '127.0.0.1');
