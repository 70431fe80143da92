import { expect, test } from '@jest/globals';
import { CriLog, preciseTime } from '../../../src/recording/sources/logs/cri-log.ts';

const record = (head: string, text: string | Buffer) =>
  Buffer.concat([`2026-01-05T10:02:11.5Z ${head} `, text, '\n'].map((part) => Buffer.from(part)));

function reader() {
  const lines: string[] = [];
  return { lines, log: new CriLog((_, line) => lines.push(line)) };
}

test('the parts of a line are joined by stream, wherever a piece or a part ends', () => {
  const word = Buffer.from('größe');
  const parts = [
    record('stdout P', word.subarray(0, 3)),
    record('stderr F', 'other'),
    record('stdout F', word.subarray(3)),
  ];
  const file = Buffer.concat(parts);
  for (let cut = 0; cut < file.length; cut++) {
    const { lines, log } = reader();
    log.add(file.subarray(0, cut));
    log.add(file.subarray(cut));
    expect(lines).toEqual(['other', 'größe']);
  }
});

test('of a line of 10 MB only the start is held', () => {
  const { lines, log } = reader();
  for (let part = 0; part < 640; part++) log.add(record('stdout P', 'x'.repeat(16_384)));
  log.add(Buffer.concat([record('stdout F', 'end'), record('stdout F', 'next')]));
  expect(lines).toEqual(['x'.repeat(65_536), 'next']);
});

test('after a skip, the end of a line is not taken for a line', () => {
  const { lines, log } = reader();
  log.add(record('stdout P', 'start'));
  log.skip();
  log.add(Buffer.concat([Buffer.from('password=hun\n'), record('stdout F', 'ter2'), record('stderr F', 'panic')]));
  expect(lines).toEqual(['panic']);
});

test('after a skip, a long line of the other stream keeps its start', () => {
  const { lines, log } = reader();
  log.skip();
  log.add(Buffer.concat([record('stdout F', 'cut'), record('stderr P', 'password=hun'), record('stderr F', 'ter2')]));
  expect(lines).toEqual(['password=hunter2']);
});

test('a time keeps its microseconds and its zone', () => {
  expect(preciseTime('2026-01-05T11:02:11.000125+01:00')).toBe(Date.parse('2026-01-05T10:02:11Z') + 0.125);
});
