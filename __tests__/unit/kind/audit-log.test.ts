import { appendFileSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { openAuditLog } from '../../../src/kind/audit-log.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();

const signal = new AbortController().signal;
// Runs what "docker exec --interactive NODE" is given here, and says which process that is.
sandbox.write('bin/docker', '#!/bin/sh\nshift 4\necho $$ >"$4/pid"\nexec bash --norc "$@"', 0o755);

/** A log in a folder of this machine, read by the script that runs on a node. */
function openLog(limit = 1000) {
  const folder = mkdtempSync(join(sandbox.folder, 'audit-'));
  const next = openAuditLog({ PATH: `${sandbox.folder}/bin:${process.env.PATH}` }, 'node', folder, limit);
  return {
    append: (text: string) => appendFileSync(join(folder, 'audit.log'), text),
    rotate: (time: number) => renameSync(join(folder, 'audit.log'), join(folder, `audit-${time}.log`)),
    expire: (time: number) => rmSync(join(folder, `audit-${time}.log`)),
    script: () => Number(readFileSync(join(folder, 'pid'), 'utf8')),
    async read(): Promise<string[]> {
      const portion = await next(signal);
      const rest = portion.hasMore ? await this.read() : [];
      return [...(portion.isAfterLoss ? ['(loss)'] : []), ...portion.lines, ...rest];
    },
  };
}

// The script is for a node's GNU tools.
(process.platform === 'linux' ? describe : describe.skip)('reading an audit log', () => {
  test('tells a missing log from an empty one', async () => {
    const log = openLog();
    await expect(log.read()).rejects.toThrow('was started without it');
    log.append('');
    expect(await log.read()).toEqual([]);
  });

  test('gives each line once, and only when it is whole', async () => {
    const log = openLog(8);
    log.append('één\ntwo\nthree\nfo');
    expect(await log.read()).toEqual(['één', 'two', 'three']);
    expect(await log.read()).toEqual([]);
    log.append('ur\n');
    expect(await log.read()).toEqual(['four']);
  });

  test('gets past a line that is longer than a portion', async () => {
    const log = openLog(8);
    log.append(`${'x'.repeat(16)}\nnext\n`);
    expect(await log.read()).toEqual(['', 'next']);
  });

  test('goes on through rotations', async () => {
    const log = openLog(8);
    log.append('one\n');
    expect(await log.read()).toEqual(['one']);
    log.append('two\nthree\nfour\n');
    log.rotate(1);
    log.append('five\n');
    log.rotate(2);
    log.append('six\n');
    expect(await log.read()).toEqual(['two', 'three', 'four', 'five', 'six']);
    expect(await log.read()).toEqual([]);
  });

  test('says when a file was removed before its end was read', async () => {
    const log = openLog();
    log.append('one\n');
    await log.read();
    log.append('lost\n');
    log.rotate(1);
    log.append('the next file\n');
    log.expire(1);
    expect(await log.read()).toEqual(['(loss)', 'the next file']);
  });

  test('keeps one script for all reads, and goes on where it was once that has died', async () => {
    const log = openLog();
    log.append('one\0\n');
    expect(await log.read()).toEqual(['one ']);
    const script = log.script();
    await log.read();
    expect(log.script()).toBe(script);
    process.kill(script, 'SIGKILL');
    log.append('two\n');
    await expect(log.read()).rejects.toThrow('docker exec ended');
    expect(await log.read()).toEqual(['two']);
  });
});
