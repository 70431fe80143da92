// A model-written recording of an operator's suite, for tests of the whole way from a recording to the page.
import { baselineOf } from '../../src/baseline/reduce.ts';
import { explain, type Question } from '../../src/causes/explain.ts';
import { CredentialFilter } from '../../src/credentials/filter.ts';
import { reportOf } from '../../src/diagnostics/report-file.ts';
import { ClusterFilter } from '../../src/recording/cluster-filter.ts';
import type { SourceEntry } from '../../src/recording/entry.ts';
import type { Recording } from '../../src/recording/recording.ts';
import { templates } from '../../src/recording/sources/helm-releases.ts';
import type { Test } from '../../src/suites/test.ts';
import type { Explained } from '../../src/trace/trace.ts';
import type { Sent } from './audit-lines.ts';
import { at, changed, gone, helmRecord, logged, object, ownedBy, pod } from './cause-recordings.ts';
import { recordingOf, requested, running, seen, waiting } from './cause-recordings.ts';

export function explained(recording: Recording, question: Question = {}): Explained {
  return { ...explain(recording, question), recording, tests: question.tests ?? [] };
}

export const htmlOf = (job: Explained, credentials: string[] = [], title = 'e2e'): Promise<string> =>
  reportOf(job, title, (data, filtering) =>
    new ClusterFilter(new CredentialFilter().hideAll(credentials), {}).apply(data, 0, filtering),
  );

export const ran = (name: string, from: number, to: number, more?: Partial<Test>): Test => ({
  ...{ name, scope: 'test', outcome: 'passed', timing: 'exact' },
  ...{ start: at(from), end: at(to), duration: (to - from) * 1000, ...more },
});

const manager = object('Deployment.apps', 'ops/manager', { spec: { replicas: 0 } });
const managerPod = pod('ops/manager-1', running(), ownedBy(manager));
const widgets = { group: 'example.com', resource: 'widgets' };
const byTest: Sent = { user: 'kubernetes-admin', pod: '', agent: 'e2e.test/v0.0.0', ...widgets, name: 'a' };
const byManager: Sent = { pod: managerPod.metadata.uid, ...widgets };

const reconciling = (second: number, message: string) =>
  logged(
    second,
    managerPod,
    JSON.stringify({
      level: 'info',
      msg: message,
      controller: 'widget',
      namespace: 'shop',
      name: 'a',
      reconcileID: '1',
    }),
  );

/** The test creates a Widget, resizes it at 20 s, and waits for its status. Only in the green run does that follow. */
function suite(isGreen: boolean, note: string): SourceEntry[][] {
  const created = object('Widget.example.com', 'shop/a', { spec: { size: 1, note } });
  const sized = changed(created, { status: { size: 1 } });
  const resized = changed(sized, { spec: { size: 3, note } });
  const event = object('Event', 'shop/a.1', {
    ...{ involvedObject: { ...created.metadata, kind: 'Widget' } },
    ...{ reason: 'Resizing', message: `to 3, ${note}`, type: 'Normal' },
  });
  const end = isGreen ? 22 : 35;
  const polls = Array.from({ length: end - 20 }, (_, n): Sent => ({ ...byTest, at: 21 + n, verb: 'get' }));
  const statusAt = (at: number): Sent => ({ ...byManager, at, verb: 'update', subresource: 'status', name: 'a' });
  return [
    [seen(1, manager), seen(1, managerPod), seen(11.01, created, 'e2e.test'), seen(11.51, sized, 'manager')],
    [
      seen(20.01, resized, 'e2e.test'),
      reconciling(20.2, `resizing, ${note}`),
      seen(20.3, event),
      gone(end + 0.51, resized),
    ],
    requested({ ...byManager, at: 2, verb: 'watch' }, { ...byTest, at: 11, code: 201 }, statusAt(11.5)),
    requested({ ...byTest, at: 20, verb: 'patch' }, ...polls, { ...byTest, at: end + 0.5, verb: 'delete' }),
    isGreen ? [...requested(statusAt(21.5)), seen(21.51, changed(resized, { status: { size: 3 } }), 'manager')] : [],
  ];
}

const helm = { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' } };
const record = helmRecord('shop/shop', 'deployed');
const web = object('Deployment.apps', 'shop/web', { metadata: helm, spec: { replicas: 1 } });
const seed = object('Job.batch', 'shop/seed', { status: { conditions: [{ type: 'Complete', status: 'True' }] } });
const seedPod = pod('shop/seed-1', running(), ownedBy(seed));

/** What else the red run has: a pod that cannot be pulled, one that lacks a Secret, a deleted one, and the cluster's own. */
const others: SourceEntry[][] = [
  [seen(0, pod('kindguard/registry-1')), seen(0, object('Service', 'default/kubernetes'))],
  [
    seen(3, record),
    seen(3, web),
    seen(3, pod('shop/web-1', waiting('ImagePullBackOff', 'not found'), ownedBy(web), 'Pending')),
  ],
  [
    {
      ...{ at: at(3), source: templates.name, type: 'added', key: record.metadata.uid },
      data: { objects: [{ kind: 'Deployment', name: 'web', file: 'shop/templates/web.yaml' }] },
    },
  ],
  [seen(3, pod('shop/lacks', waiting('CreateContainerConfigError', 'secret "login" not found'), {}, 'Pending'))],
  [seen(4, seed), seen(4, seedPod), gone(9, seedPod)],
  Array.from({ length: 600 }, (_, n) =>
    logged(5 + n / 200, seedPod, `row ${n} ${n % 250 === 7 ? 'skipped' : 'seeded'}`),
  ),
];

/** `note` is put into an object, an Event, a log line and the failed test's words. */
export function widgetJob(note = 'as asked'): Explained {
  const tests = (last: Test) => [ran('a Widget can be listed', 5, 8), last];
  const green = recordingOf(40, ...suite(true, note));
  const failure = { outcome: 'failed', failedAt: at(35), file: 'e2e/widget_test.go', line: 41 } as const;
  return explained(recordingOf(60, ...suite(false, note), ...others), {
    tests: tests(ran('a Widget grows', 10, 36, { ...failure, message: `status.size is 1, not 3, ${note}` })),
    baseline: baselineOf(green, tests(ran('a Widget grows', 10, 23)), []),
  });
}
