import { appendFileSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { portionCommand, portionOf, startOfLog } from '../../../src/kind/audit-log.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

/** A log in a folder of this machine, read by the script that runs on a node. */
function openLog(limit = 1000) {
  const folder = mkdtempSync(join(sandbox.folder, 'audit-'));
  let position = startOfLog;
  return {
    append: (text: string) => appendFileSync(join(folder, 'audit.log'), text),
    rotate: (time: number) => renameSync(join(folder, 'audit.log'), join(folder, `audit-${time}.log`)),
    expire: (time: number) => rmSync(join(folder, `audit-${time}.log`)),
    read(): string[] | undefined {
      const [program = '', ...args] = portionCommand(folder, position, limit);
      const portion = portionOf(execaSync(program, args, { stripFinalNewline: false }).stdout, position, limit);
      if (!portion) return undefined;
      position = portion.next;
      const rest = portion.hasMore ? (this.read() ?? []) : [];
      return [...(portion.isAfterLoss ? ['(loss)'] : []), ...portion.lines, ...rest];
    },
  };
}

// The script is for a node's GNU tools.
(process.platform === 'linux' ? describe : describe.skip)('reading an audit log', () => {
  test('tells a missing log from an empty one', () => {
    const log = openLog();
    expect(log.read()).toBeUndefined();
    log.append('');
    expect(log.read()).toEqual([]);
  });

  test('gives each line once, and only when it is whole', () => {
    const log = openLog(8);
    log.append('één\ntwo\nthree\nfo');
    expect(log.read()).toEqual(['één', 'two', 'three']);
    expect(log.read()).toEqual([]);
    log.append('ur\n');
    expect(log.read()).toEqual(['four']);
  });

  test('gets past a line that is longer than a portion', () => {
    const log = openLog(8);
    log.append(`${'x'.repeat(16)}\nnext\n`);
    expect(log.read()).toEqual(['', 'next']);
  });

  test('goes on through rotations', () => {
    const log = openLog(8);
    log.append('one\n');
    expect(log.read()).toEqual(['one']);
    log.append('two\nthree\nfour\n');
    log.rotate(1);
    log.append('five\n');
    log.rotate(2);
    log.append('six\n');
    expect(log.read()).toEqual(['two', 'three', 'four', 'five', 'six']);
    expect(log.read()).toEqual([]);
  });

  test('says when a file was removed before its end was read', () => {
    const log = openLog();
    log.append('one\n');
    log.read();
    log.append('lost\n');
    log.rotate(1);
    log.append('the next file\n');
    log.expire(1);
    expect(log.read()).toEqual(['(loss)', 'the next file']);
  });
});
