import { hash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { explain } from '../../../src/causes/explain.ts';
import { journalPath, readJournal } from '../../../src/recording/journal.ts';
import { addToReport, resultsFile } from '../../../src/report/results.ts';
import { requireSession, stateFolder } from '../../../src/session/session.ts';
import { projectRoot } from '../../support/environment.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
const released = (path: string) => join(projectRoot, '__tests__/fixtures/release-1.0.0', path);
const read = (file: string) => readFileSync(file, 'utf8');

test('its session opens, with its journal, and a new finding joins all of its results', async () => {
  cpSync(released('sessions'), join(stateFolder(sandbox.env), 'sessions'), { recursive: true });
  const session = requireSession(sandbox.env);
  expect(session).toMatchObject({ clusterName: 'release', ownership: 'made', state: 'ready' });
  const { stdout } = await sandbox.kindguard(['env'], { format: 'text' });
  expect(stdout).toMatch(/KUBECONFIG='\/job\/kindguard\/kubeconfig'.*KINDGUARD_REGISTRY='localhost:5000'/s);

  const recording = await readJournal(journalPath(session.folder));
  expect(recording.flaw).toBeUndefined();
  expect(explain(recording).explanation.causes[0]?.subject).toBe('shop/persistentvolumeclaim/data');

  const before = JSON.parse(read(resultsFile(session))) as { findings: object[] };
  const added = { check: 'checks', subject: 'a later test', outcome: 'pass', message: 'passed' } as const;
  await addToReport(session, [added], { annotated: false });
  expect(JSON.parse(read(resultsFile(session)))).toMatchObject({ ...before, findings: [...before.findings, added] });
});

test('its diagnostics give the causes that it gave', async () => {
  const { stdout } = await sandbox.kindguard(['explain', `--from=${released('diagnostics')}`], { format: 'text' });
  const withoutPlaces = (text: string) => text.replaceAll(/ {3}\S+:\d+$/gm, '').trim();
  expect(withoutPlaces(stdout)).toBe(withoutPlaces(read(released('diagnostics/causes.txt'))));
});

test('the examples that the long suite runs are still its own', () => {
  const sums = read(released('examples.sha256')).trim().split('\n');
  const files = sums.map((line) => line.replace(/^\w+ +/, ''));
  expect(files).toContain('node-agent/checks.yaml');
  expect(files.map((file) => `${hash('sha256', read(join(projectRoot, 'examples', file)))}  ${file}`)).toEqual(sums);
});
