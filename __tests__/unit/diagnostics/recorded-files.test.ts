import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { CredentialFilter } from '../../../src/credentials/filter.ts';
import { Bundle } from '../../../src/diagnostics/bundle.ts';
import { addObjects, addRecordedLogs } from '../../../src/diagnostics/recorded-files.ts';
import { ClusterFilter } from '../../../src/recording/cluster-filter.ts';
import type { SourceEntry } from '../../../src/recording/entry.ts';
import { emptyRecording, entryAdder } from '../../../src/recording/recording.ts';
import { logged, seenObject } from '../../support/censoring.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';

let sandbox: Sandbox;
let bundle: Bundle;
const read = (name: string) => readFileSync(join(sandbox.folder, name), 'utf8');
beforeEach(() => {
  sandbox = createSandbox();
  const filter = new ClusterFilter(new CredentialFilter().hideAll(['open-sesame']), {});
  bundle = new Bundle(sandbox.folder, (data, filtering) => filter.apply(data, 0, filtering));
});
afterEach(() => sandbox.remove());

function recordingOf(...entries: SourceEntry[]) {
  const recording = emptyRecording(0);
  entries.map((entry, index) => ({ ...entry, at: index * 1000 })).forEach(entryAdder(recording));
  return recording;
}

const gone = (resource: string, key: string): SourceEntry => ({
  at: 0,
  source: `objects/${resource}`,
  type: 'gone',
  key,
});
const pod = (name: string, uid: string) => ({ ...seenObject('pods', 'Pod', name, { metadata: { uid } }), key: uid });

function run(uid: string, run: number, line: string, unread?: string): SourceEntry {
  const data = { uid, container: 'main', run, lines: [line], times: [0], unread };
  return { at: 0, source: 'logs', type: 'added', key: `${uid}/main/${run}`, data };
}

test('objects/ has the last version of each object, and of a deleted one the last before its deletion', async () => {
  const map = (name: string, note: string, metadata = {}) =>
    seenObject('configmaps', 'ConfigMap', name, { data: { note }, metadata });
  const recording = recordingOf(
    map('kept', 'first'),
    map('kept', 'knows open-sesame\n---\nand: more'),
    map('deleted', 'whole'),
    map('deleted', 'taken apart', { deletionTimestamp: '1970-01-01T00:00:03Z' }),
    gone('configmaps', 'ConfigMap-deleted'),
    seenObject('nodes', 'Node', 'worker', { metadata: { namespace: undefined } }),
  );
  await addObjects(recording, bundle);
  expect(bundle.files).toEqual(['objects/shop/configmaps.yaml', 'objects/_cluster/nodes.yaml']);
  const text = read('objects/shop/configmaps.yaml');
  expect(parseAllDocuments(text).map((each) => each.toJS() as unknown)).toMatchObject([
    { metadata: { name: 'kept' }, data: { note: 'knows [redacted]\n---\nand: more' } },
    { metadata: { name: 'deleted' }, data: { note: 'whole' } },
  ]);
  expect(text.match(/^# .*/gm)).toEqual(['# deleted at 1970-01-01T00:00:03.000Z']);
});

test('pods/ has each run of a deleted pod, beside its namesake, and the index says what is missing', async () => {
  const recording = recordingOf(
    pod('db-0', 'first'),
    ...[run('first', 0, 'zero'), run('first', 1, 'one', 'it logged too fast'), run('first', 2, 'tried open-sesame')],
    gone('pods', 'first'),
    ...[pod('db-0', 'second'), run('second', 0, 'still running')],
    ...[pod('hook', 'third'), logged(['no table'], 0, 'third'), gone('pods', 'third')],
  );
  addRecordedLogs(recording, bundle, false);
  await bundle.written();
  const time = '1970-01-01T00:00:00.000Z';
  expect(Object.fromEntries(bundle.files.map((name) => [name, read(name)]))).toEqual({
    'pods/shop/db-0.first/main.run-0.log': `${time} zero\n`,
    'pods/shop/db-0.first/main.previous.log': `${time} one\n`,
    'pods/shop/db-0.first/main.log': `${time} tried [redacted]\n`,
    'pods/shop/hook/main.log': `${time} no table\n`,
  });
  expect(bundle.notes).toEqual(['pods/shop/db-0.first/main.previous.log: it logged too fast']);
});

test('where the cluster gives no logs, those of its running pods come from the recording too', async () => {
  addRecordedLogs(recordingOf(pod('web', 'first'), run('first', 0, 'listening')), bundle, true);
  await bundle.written();
  expect(read('pods/shop/web/main.log')).toContain('listening');
});
