import { describe, expect, test } from '@jest/globals';
import { helmReleasesGuard } from '../../../../src/analysers/flux/flux.ts';
import { fitsPattern, guardSettings } from '../../../../src/analysers/flux/rules.ts';
import type { Recording } from '../../../../src/recording/recording.ts';
import { helmReleases } from '../../../../src/analysers/flux/releases.ts';
import type { GuardsSection } from '../../../../src/analysers/flux/rules-schema.ts';
import { published } from '../../../support/findings.ts';
import { readRecording, readTraces, recordingsFolder, type Trace } from '../../../support/flux-traces.ts';
import { listed, notesOf, recordingOf, startOfRecording, type Untimed } from '../../../support/recordings.ts';

const source = helmReleases.name;
const retry = { strategy: { name: 'RetryOnFailure' } };
const traces = readTraces(recordingsFolder);
const notes = (trace: string, name?: string) => notesOf(readRecording(trace), name);
const outcomes = (findings: { subject: string; outcome: string }[]) => findings.map((f) => `${f.subject} ${f.outcome}`);

function judge(
  recorded: Untimed[],
  helmreleases: GuardsSection['helmreleases'] = { select: ['demo'] },
  more?: Partial<Recording>,
) {
  const settings = guardSettings({ helmreleases }, ([, , index]) => ({ file: 'checks.yaml', line: Number(index) + 1 }));
  return published(helmReleasesGuard.judge(recordingOf(recorded, more), { settings }));
}

describe("the controller's recordings", () => {
  test.each(traces)('$name gives $expected', (trace) => {
    expect(outcomes(judge(notesOf(trace)))).toEqual([`apps/demo ${trace.expected}`]);
  });

  test.each(traces)('$name gives the same without any Event', (trace) => {
    expect(judge(notesOf(trace).filter((note) => note.source === source))[0]?.outcome).toBe(trace.expected);
  });

  test.each(traces.filter(({ expected }) => expected !== 'fail'))('$name does not fail at any moment', (trace) => {
    const all = notesOf(trace);
    expect(all.map((_, index) => judge(all.slice(0, index + 1))[0]?.outcome)).not.toContain('fail');
  });

  test.each(traces.filter(({ expected }) => expected !== 'skipped'))(
    '$name is told from Events afterwards',
    (trace) => {
      const findings = judge(listed(notesOf(trace), 'list'), {});
      const attention = findings.some(({ outcome }) => outcome === 'warn');
      expect(attention).toBe(trace.expected !== 'pass');
    },
  );

  test.each([
    ['outside-helm-uninstall', /^was torn down at 12:00:\d\d UTC: uninstalled from outside.*\n.*firstDeployed changed/],
    ['release-name-changed', /release name, namespace or chart changed\n.*Released=False \(UninstallSucceeded\)/],
    ['deleted-and-recreated', /deleted and re-created\nEvidence: its uid changed from demo-1 to demo-2/],
    [
      'install-remediated-then-success',
      /own remediation\n.*is uninstalling.*\nBefore that, an install failed \(it timed out\).*\n.*once/,
    ],
    [
      'upgrade-uninstall-then-reinstall',
      /own remediation\n.*\nBefore that, an upgrade failed.*\n.*once; it is Ready now/,
    ],
    ['upgrade-rollback-then-success', /^an upgrade failed.*\n.*\nThen it was rolled back/],
    ['deleted-at-the-end', /^was not torn down; it was deleted at/],
  ])('%s says what happened, when, and on what evidence', (trace, message) => {
    expect(judge(notes(trace))[0]?.message).toMatch(message);
  });

  test('the timeline tells the story in order', () => {
    expect(judge(notes('install-remediated-then-success'))[0]?.timeline?.map(({ what }) => what)).toEqual([
      'created',
      'an install failed (it timed out)',
      'uninstalled by its own remediation',
      'installed',
    ]);
  });

  test('a reinstall that is still running is an uninstall already', () => {
    const all = notes('outside-helm-uninstall');
    const running = all.findLastIndex((note) => JSON.stringify(note).includes("Running 'install' action"));
    expect(judge(all.slice(0, running + 1))[0]).toMatchObject({
      outcome: 'fail',
      message: expect.stringContaining('began to install'),
    });
  });
});

describe('a release never removes itself', () => {
  const uninstall = { remediation: { strategy: 'uninstall', retries: 1 } };
  test.each<[Trace['spec'], string]>([
    [{ install: retry }, 'fail'],
    [{ install: retry, upgrade: { ...retry, ...uninstall } }, 'fail'],
    [{ install: retry, upgrade: uninstall }, 'warn'],
    [{ install: { strategy: { name: 'RemediateOnFailure' } }, upgrade: retry }, 'warn'],
    [{}, 'warn'],
  ])('with %j an uninstall gives %s', (spec, outcome) => {
    expect(judge(notesOf({ ...readRecording('outside-helm-uninstall'), spec }))[0]?.outcome).toBe(outcome);
  });

  test.each(['uninstalled', 'uninstalling'])('an %s snapshot fails, unless it is being deleted', (status) => {
    const step = { status: { history: [{ status, version: 1 }] } };
    expect(judge(notesOf({ spec: { install: retry }, steps: [step] }))[0]?.outcome).toBe('fail');
    expect(judge(notesOf({ spec: { install: retry }, steps: [{ deleting: true }, step] }))[0]?.outcome).toBe('pass');
  });
});

describe('selection', () => {
  const cluster = [
    ...notes('clean-install', 'parent'),
    ...notes('outside-helm-uninstall', 'parent-cni'),
    ...notes('outside-helm-uninstall', 'parent-scratch'),
    ...notes('outside-helm-uninstall', 'stranger'),
  ];

  test('only a selected release can fail, and its finding points at the pattern', () => {
    const findings = judge(cluster, { namespace: 'apps', select: ['parent', 'parent-*'], ignore: ['*-scratch'] });
    expect(outcomes(findings)).toEqual([
      'apps/parent pass',
      'apps/parent-cni fail',
      'apps/parent-scratch skipped',
      'apps/stranger warn',
    ]);
    expect(findings[1]).toMatchObject({ file: 'checks.yaml', line: 2 });
  });

  test.each([
    [{ select: ['nodes-*'] }, 'nodes-*'],
    [{ namespace: 'other', select: ['parent'] }, 'other/parent'],
    [{ select: ['pool'], requireStrategy: ['pool'] }, 'pool'],
    [{ select: ['*-scratch'], ignore: ['parent-scratch'] }, '*-scratch'],
  ])('%j matches nothing, and fails once', (settings, subject) => {
    expect(judge(cluster, settings).filter(({ outcome }) => outcome === 'fail')).toEqual([
      expect.objectContaining({ subject, line: 1, message: expect.stringContaining('apps/parent, apps/parent-cni') }),
    ]);
  });

  test.each([
    [{}, 'fail'],
    [{ install: retry }, 'pass'],
  ])('a required strategy with the spec %j gives %s', (spec, outcome) => {
    const recorded = notesOf({ ...readRecording('clean-install'), spec });
    expect(judge(recorded, { requireStrategy: ['demo'] })[0]?.outcome).toBe(outcome);
  });

  test('a cluster without releases is skipped', () => {
    expect(outcomes(judge([], {}))).toEqual(['HelmReleases skipped']);
  });

  test.each([
    ['demo', 'apps/demo', true],
    ['demo', 'apps/demo-2', false],
    ['apps', 'apps/demo', false],
    ['a*/*', 'apps/demo', true],
    ['web/demo', 'apps/demo', false],
    ['d.mo', 'apps/demo', false],
    ['de*emo', 'apps/demo', false],
    ['*e*o', 'apps/demo', true],
  ])('%s fits %s: %s', (pattern, release, fits) => {
    expect(fitsPattern(pattern, release)).toBe(fits);
  });
});

describe('what could not be read', () => {
  const lost = (denied: boolean): Untimed => ({ source, type: 'unreadable', reason: 'no way in', denied });
  const gap: Untimed = { source, type: 'gap', since: startOfRecording, reason: 'Expired' };
  const clean = notes('clean-install');

  test('is unknown and not absent, and only warns where nothing is selected', () => {
    expect(outcomes(judge([...clean, lost(true)], { select: ['demo', 'other'] }))).toEqual([
      'other unknown',
      'apps/demo unknown',
    ]);
    expect(outcomes(judge([...clean, lost(true)], {}))).toEqual(['apps/demo warn']);
    expect(outcomes(judge([lost(true)], {}))).toEqual(['HelmReleases warn']);
  });

  test('does not hide an uninstall that was seen', () => {
    expect(judge(notes('outside-helm-uninstall'), undefined, { flaw: 'killed' })[0]?.outcome).toBe('fail');
  });

  test('does not hide the other releases', () => {
    const odd = notesOf({ spec: {}, steps: [{ status: { history: 'none' } }] }, 'odd');
    expect(outcomes(judge([...odd, ...clean], { select: ['*'] }))).toEqual(['apps/demo pass', 'apps/odd unknown']);
  });

  test('is forgiven when the job deleted the cluster, unless reading was refused before', () => {
    expect(judge([...clean, lost(false)], undefined, { clusterDeleted: true })[0]?.outcome).toBe('pass');
    expect(judge([...clean, lost(true), lost(false)], undefined, { clusterDeleted: true })[0]?.outcome).toBe('unknown');
  });

  test.each<[string, Untimed[], string]>([
    ['the watch resumed', [...clean, lost(false), { source, type: 'readable' }], 'pass'],
    ['a new list found the same installation', [...clean, gap, ...listed(clean, 'relist')], 'pass'],
    ['it was installed in the gap', [clean[0]!, gap, ...listed(clean, 'relist')], 'unknown'],
    ['it was created in the gap', [gap, ...listed(clean, 'relist')], 'unknown'],
    ['it went in the gap', [...clean, gap, { source, type: 'gone', key: 'demo-1', by: 'relist' }], 'unknown'],
  ])('after a break where %s', (_, recorded, outcome) => {
    expect(judge(recorded)[0]?.outcome).toBe(outcome);
  });
});

test('Ready with no history fails only once it has lasted', () => {
  const withoutHistory = notesOf({
    spec: {},
    steps: [{ status: { conditions: [{ type: 'Ready', status: 'True' }] } }],
  });
  expect(helmReleasesGuard.isUnsettled?.(recordingOf(withoutHistory))).toBe(true);
  expect(judge(withoutHistory)[0]?.outcome).toBe('skipped');
  expect(judge(withoutHistory, undefined, { endedAt: startOfRecording + 4000 })[0]?.outcome).toBe('fail');
});

describe('a release that is older than the recording', () => {
  test('passes as partly observed', () => {
    expect(judge(listed(notes('clean-install'), 'list'))[0]).toMatchObject({
      outcome: 'pass',
      message: expect.stringContaining('partly observed'),
    });
    expect(judge(notes('clean-install'))[0]?.message).not.toContain('partly observed');
  });

  test.each([
    ['install-remediated-then-success', /own remediation\nEvidence: its counters/],
    ['upgrade-rollback-then-success', /an attempt had failed/],
  ])('%s shows in the counters after the Events have expired', (trace, message) => {
    const found = listed(notes(trace), 'list').filter((note) => note.source === source);
    expect(judge(found)[0]).toMatchObject({ outcome: 'warn', message: expect.stringMatching(message) });
  });
});

test('no finding holds values, wherever the object quotes them', () => {
  const message = 'Helm install failed: template: x.yaml: wrong type for hunter2';
  const steps = [
    { event: { reason: 'InstallFailed', type: 'Warning', message } },
    { status: { conditions: [{ type: 'Released', status: 'False', reason: 'InstallFailed', message }] } },
  ];
  const recorded = notesOf({ spec: { values: { password: 'hunter2' } }, steps });
  expect(JSON.stringify(judge(recorded))).not.toContain('hunter2');
  expect(judge(recorded)[0]?.message).toContain('an install failed (a template did not render)');
});
