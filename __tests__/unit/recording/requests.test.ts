import { expect, test } from '@jest/globals';
import { Api } from '../../../src/kube/api.ts';
import { openReaders } from '../../../src/recording/readers.ts';
import { blindSpot, emptyRecording, entriesOf, entryAdder } from '../../../src/recording/recording.ts';
import { requests } from '../../../src/recording/sources/requests.ts';
import { createSession, updateSession, type Session } from '../../../src/session/session.ts';
import { auditLine, start } from '../../support/audit-lines.ts';
import { useSandbox } from '../../support/inputs.ts';

const sandbox = useSandbox();
let sessions = 0;

function sessionWith(fields: Partial<Session>): Session {
  const session = createSession(sandbox.env, {
    ...{ clusterName: `cluster-${++sessions}`, context: 'kind', ownership: 'made', guards: 'fail' },
    ...{ diagnostics: 'failure', helmreleases: [], ignoreFailedClean: false },
  });
  const nodes = ['first', 'second'].map((name) => ({ name, role: 'control-plane' as const }));
  updateSession(session, { nodes, auditLog: {}, readyAt: start, ...fields });
  return session;
}

async function readOnce(session: Session | undefined, readSecrets = () => Promise.resolve()) {
  const recording = emptyRecording(start);
  const api = new Api(() => Promise.reject(new Error('no API server')));
  const env = { PATH: `${sandbox.folder}/bin` };
  const readers = openReaders(api, [requests], entryAdder(recording), { env, session, readSecrets });
  await readers.catchUp(new AbortController().signal, 'causes');
  const seen = entriesOf(recording, requests).flatMap((entry) => (entry.type === 'added' ? entry.data.requests : []));
  return { seen, unread: blindSpot(recording, requests) };
}

const line = auditLine({ code: 422, message: 'Invalid value: "hunter2"' });
sandbox.write(
  'bin/docker',
  `#!/bin/sh
   [ "$3" = second ] || { echo "Container $3 is paused" >&2; exit 1; }
   while IFS=/ read -r _ _ offset; do
     printf 'portion\\0\\0audit.log 1 %s ${line.length + 1}\\n' "$offset"
     [ "$offset" = 0 ] && printf '%s\\n' '${line}'
     printf '\\0done\\0\\0\\0'
   done`,
  0o755,
);

test.each<[Partial<Session> | undefined, string]>([
  [undefined, 'only a cluster that kindguard creates has it'],
  [{ ownership: 'borrowed', auditLog: undefined }, 'only a cluster that kindguard creates has it'],
  [{ auditLog: { leftOut: 'the kind config has its own' } }, 'the kind config has its own'],
  [{ diagnostics: 'never' }, 'diagnostics is "never"'],
])('with %j it says why there is none', async (fields, unread) => {
  expect(await readOnce(fields && sessionWith(fields))).toEqual({ seen: [], unread });
});

test('a control plane that cannot be read is listed, and the other still counts', async () => {
  expect(await readOnce(sessionWith({}))).toMatchObject({
    seen: [{ failure: { message: 'Invalid value: "hunter2"' } }],
    unread: expect.stringContaining('first is paused'),
  });
});

test("without the Secrets' values, a refusal is kept without its words", async () => {
  const { seen } = await readOnce(sessionWith({}), () => Promise.reject(new Error('refused')));
  expect(seen).toMatchObject([{ code: 422, failure: { message: undefined } }]);
});

test('a start that never ended has no requests of the job', async () => {
  expect(await readOnce(sessionWith({ readyAt: undefined }))).toEqual({ seen: [], unread: undefined });
});
