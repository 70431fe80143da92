import { expect, test } from '@jest/globals';
import { awaitedIn } from '../../../../src/causes/awaited.ts';
import { subjects } from '../../../../src/subjects/subjects.ts';
import { pods } from '../../../../src/subjects/workloads/pod-source.ts';
import { podSpecs } from '../../../../src/subjects/workloads/pod-spec-source.ts';
import { recordingOf, seen, start } from '../../../support/cause-recordings.ts';

test.each([
  { upFor: 2, waits: true },
  { upFor: 5, waits: false },
  { upFor: 2, isProbed: true, waits: false },
  { upFor: 12, crashedAfter: 10, waits: true },
  { upFor: 15, crashedAfter: 10, waits: false },
])('a Ready pod is waited for while it may be between two crashes: %j', ({ upFor, crashedAfter, isProbed, waits }) => {
  const container = {
    name: 'main',
    restarts: crashedAfter ? 1 : 0,
    healthy: true,
    runningSince: new Date(start).toISOString(),
    exit: crashedAfter ? { code: 1, ranFor: crashedAfter * 1000 } : undefined,
  };
  const names = { subject: 'shop/pod/api', workload: 'shop/pod/api', name: 'shop/api' };
  const recording = recordingOf(
    upFor,
    seen(pods, 1, 'api', { ...names, createdAt: start, phase: 'Running', ready: true, containers: [container] }),
    seen(podSpecs, 1, 'api', { claims: [], hosts: [], containers: [{ name: 'main', probes: {}, isProbed }] }),
  );
  expect(awaitedIn(recording, subjects, ['shop']).awaited).toHaveLength(waits ? 1 : 0);
});
