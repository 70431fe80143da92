// Preloaded into a step, so that its real deadlines of minutes pass in moments. Time is skipped only while the file
// $FAULT_FILE exists and the step waits for nothing but the calls that it lists, so healthy work never runs late.
import { subscribe } from 'node:diagnostics_channel';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import timerPromises from 'node:timers/promises';

const stride = 2000;
const real = { now: performance.now.bind(performance), setTimeout, clearTimeout, kill: process.kill.bind(process) };
const timers = new Map();
const children = new Set();
const requests = new Map();
let skipped = 0;
let signalledAt = -Infinity;

performance.now = () => real.now() + skipped;

globalThis.setTimeout = (callback, delay = 0, ...args) => {
  const fire = () => {
    clearTimeout(timer);
    callback(...args);
  };
  const timer = real.setTimeout(() => (timers.delete(timer), callback(...args)), delay);
  timers.set(timer, { due: performance.now() + delay, fire });
  return timer;
};

globalThis.clearTimeout = (timer) => {
  timers.delete(timer);
  real.clearTimeout(timer);
};

timerPromises.setTimeout = (delay, value, { signal } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => (clearTimeout(timer), reject(signal.reason));
    const timer = setTimeout(() => (signal?.removeEventListener('abort', abort), resolve(value)), delay);
    signal?.addEventListener('abort', abort);
  });
syncBuiltinESMExports();

AbortSignal.timeout = (delay) => {
  const late = new AbortController();
  setTimeout(
    () => late.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
    delay,
  ).unref();
  return late.signal;
};

subscribe('child_process', ({ process: child }) => {
  const forget = () => children.delete(child);
  children.add(child.once('close', forget));
  // What runs in the background is not waited for.
  const unref = child.unref.bind(child);
  child.unref = () => (forget(), unref());
});

subscribe('http.client.request.start', ({ request }) => {
  // A watch stays open, and is no work.
  if (/[?&]watch=/.test(request.path)) return;
  requests.set(request, real.now());
  request.once('close', () => requests.delete(request));
});

process.kill = (pid, signal) => {
  signalledAt = real.now();
  return real.kill(pid, signal);
};

function isStuck() {
  if (!existsSync(process.env.FAULT_FILE)) return false;
  const hung = readFileSync(process.env.FAULT_FILE, 'utf8').split(' ');
  const isOver = (at) => real.now() - at > 300;
  return (
    [...children].every(({ pid }) => hung.includes(String(pid))) &&
    [...requests].every(([{ path }, at]) => hung.includes(path.split('?')[0]) && isOver(at)) &&
    isOver(signalledAt) &&
    !process.getActiveResourcesInfo().some((resource) => /^(FSReq|CloseReq|Connect)/.test(resource))
  );
}

setInterval(() => {
  if (!isStuck()) return;
  skipped += stride;
  const due = [...timers].filter(([, { due }]) => due <= performance.now()).sort(([, a], [, b]) => a.due - b.due);
  for (const [timer, { fire }] of due) if (timers.has(timer)) fire();
}, 4).unref();

process.on('exit', () => writeFileSync(process.env.CLOCK_FILE, String(performance.now())));
