// What the digests of 100 containers hold after a job, and after one ten times as long. The clock is simulated.
// Run it with --expose-gc.
import { Digest } from '../../src/subjects/logs/digest.ts';

const linesPerSecond = 10;

function heapAfter(seconds: number): string {
  globalThis.gc?.();
  const before = process.memoryUsage().heapUsed;
  const digests = Array.from({ length: 100 }, () => new Digest());
  for (let line = 0; line < seconds * linesPerSecond; line++) {
    // Words, unlike numbers, are not folded, so each error is a new one.
    const word = line.toString(26).replaceAll(/\d/g, (digit) => String.fromCharCode(113 + Number(digit)));
    const text = JSON.stringify({ level: line % 10 === 0 ? 'error' : 'info', msg: `order ${word} has ended` });
    for (const digest of digests) digest.add((line * 1000) / linesPerSecond, text);
  }
  globalThis.gc?.();
  const heap = (process.memoryUsage().heapUsed - before) / 1e6;
  const written = JSON.stringify(digests.map((digest) => digest.summary((text) => text))).length / 1e6;
  return `${seconds} s: ${heap.toFixed(1)} MB of heap, ${written.toFixed(2)} MB as written`;
}

for (const seconds of [60, 600]) console.log(heapAfter(seconds));
