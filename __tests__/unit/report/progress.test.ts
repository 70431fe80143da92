import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import type { Log } from '../../../src/base/world.ts';
import { liveDisplay } from '../../../src/report/live-display.ts';
import { groupedDisplay, plainDisplay, progressOn, type Display, type Write } from '../../../src/report/progress.ts';
import { awkwardText, runnerCommands, seeded } from '../../support/awkward-text.ts';

async function shown(display: (write: Write) => Display, work: (log: Log) => Promise<unknown>): Promise<string> {
  let output = '';
  await work(progressOn(display((text) => (output += text))));
  return output.replaceAll(/\([\d.]+m?s\)/g, '(time)');
}

const overlapping = (log: Log) =>
  log.phase('Outer', async (outer) => {
    outer.info('one');
    const inner = log.phase('Inner', (inner) => {
      inner.info('two');
      return Promise.reject(new Error('failed'));
    });
    await expect(inner).rejects.toThrow('failed');
    outer.info('three');
  });

test('a pipe gets each line as it comes', async () => {
  expect(await shown(plainDisplay, overlapping)).toBe(
    '• Outer\n  one\n• Inner\n  two\n✗ Inner (time)\n  three\n✓ Outer (time)\n',
  );
});

test('a runner gets one group a phase, although phases overlap', async () => {
  expect(await shown(groupedDisplay, overlapping)).toBe(
    '• Outer\n• Inner\n::group::✗ Inner (time)\ntwo\n::endgroup::\n::group::✓ Outer (time)\none\nthree\n::endgroup::\n',
  );
});

test('a terminal shows what is running with its latest line, and keeps what has ended', async () => {
  const onTerminal = (write: Write) =>
    liveDisplay({ isTTY: true, columns: 80, rows: 24, write } as unknown as NodeJS.WriteStream);
  const output = stripVTControlCharacters(await shown(onTerminal, overlapping));
  expect(output).toMatch(/Outer \(time\) {2}one[^]*✗ Inner \(time\)[^]*three[^]*✓ Outer \(time\)\n$/);
});

test('phases are timed in the order that they end', async () => {
  const progress = progressOn(plainDisplay(() => undefined));
  await overlapping(progress);
  expect(progress.times.map(({ title }) => title)).toEqual(['Inner', 'Outer']);
});

test('no title or line becomes a command to the runner', async () => {
  const property = fc.property(awkwardText, async (text) => {
    const work = (log: Log) => {
      log.info(text);
      return log.phase(text, (log) => Promise.try(() => log.info(text)));
    };
    const grouped = await shown(groupedDisplay, work);
    expect(runnerCommands(await shown(plainDisplay, work))).toEqual([]);
    expect(runnerCommands(grouped)).toEqual([expect.stringMatching(/^::group::✓/), '::endgroup::']);
    expect(grouped).not.toContain('##[');
  });
  await fc.assert(property, seeded);
});
