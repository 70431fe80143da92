import { expect, test } from '@jest/globals';
import type { Pod } from '../../../../src/kube/pods.ts';
import type { NameHistory } from '../../../../src/registry/image-history.ts';
import type { Transfer } from '../../../../src/registry/transfers.ts';
import { containersOfPod, distinctRuns, type StartedContainer } from '../../../../src/analysers/images/containers.ts';
import { judgeImages } from '../../../../src/analysers/images/verdict.ts';

const kindLoaded = 'docker.io/library/import-2026-01-02@sha256:0';

const ran = (imageID: string, second: number, image = 'app:1'): StartedContainer => ({
  pod: 'default/pod/web',
  container: 'main',
  containerID: `${imageID}-${second}`,
  image,
  imageID,
  startedAt: second * 1000,
});

const moved = (config: string, since: number, until = since + 1, by: Transfer['by'] = 'load'): Transfer => ({
  name: 'docker.io/library/app:1',
  config,
  since: since * 1000,
  until: until * 1000,
  by,
});

const judge = (containers: StartedContainer[], history: NameHistory, blind?: string) =>
  judgeImages(
    { containers, blind },
    {
      names: new Map([['app:1', history]]),
      configs: new Map(['v1', 'v2', 'published', 'sha256:1', 'sha256:other', kindLoaded].map((each) => [each, each])),
      hasTransfers: true,
    },
  );

const [first, second] = [moved('v1', 10), moved('v2', 20)];
const rebuilt = { transfers: [moved('v1', 10, 11, 'load_images')], rebuild: { at: 30_000 } };

test.each<[string, StartedContainer[], NameHistory, string[]]>([
  ['each load in its turn', [ran('v1', 15), ran('v2', 25)], { transfers: [first, second] }, ['pass']],
  ["the host's image after a load", [ran('published', 15)], { transfers: [first] }, ['fail']],
  ['the earlier load after a later one', [ran('v1', 21)], { transfers: [first, second] }, ['fail']],
  ['the published image first, in an upgrade', [ran('published', 5), ran('v1', 15)], { transfers: [first] }, ['pass']],
  ['either image while a load is under way', [ran('v1', 20), ran('v2', 20)], { transfers: [first, second] }, ['pass']],
  ['a load that ended in the same second', [ran('v2', 20)], { transfers: [first, moved('v2', 20.1, 20.4)] }, ['pass']],
  ['an image that is loaded only later', [ran('v2', 15)], { transfers: [first, second] }, ['fail']],
  ['another name', [ran('published', 15, 'app:2')], { transfers: [first] }, []],
  ['what kind load brought later', [ran(kindLoaded, 15), ran('sha256:other', 16)], { transfers: [first] }, []],
  [
    'an earlier load that a push has not replaced',
    [ran('sha256:1', 25)],
    { transfers: [moved('sha256:1', 10), moved('v2', 20, 20, 'another client')] },
    ['fail'],
  ],
  ['an image that no node can identify', [ran('lost', 15)], { transfers: [first] }, ['warn']],
  ['another image, where pushes may be missing', [ran('v2', 15)], { transfers: [first], unread: 'gone' }, ['warn']],
  ['the old build after a rebuild', [ran('v1', 35)], rebuilt, ['fail']],
  ['the old build, and a rebuild at an unknown time', [ran('v1', 29)], { ...rebuilt, rebuild: {} }, ['warn']],
  ['the old build before a rebuild', [ran('v1', 29)], rebuilt, ['pass']],
  ['the old build, and then the new one by kind load', [ran('v1', 35), ran(kindLoaded, 40)], rebuilt, ['pass']],
])('a job that runs %s', (_, containers, history, outcomes) => {
  expect(judge(containers, history).map(({ outcome }) => outcome)).toEqual(outcomes);
});

test('a failure names the container, both images and both times', () => {
  expect(judge([ran('v1', 25)], { transfers: [first, second] })).toMatchObject([
    {
      subject: 'app:1',
      message: '1 container ran another image than the one last loaded or pushed under this name',
      evidence: [{ text: 'default/pod/web (main) started at 00:00:25 UTC with v1; v2 was loaded at 00:00:21 UTC' }],
    },
  ]);
});

test('where pods could not be read nothing passes, and what was seen still fails', () => {
  const outcomes = (imageID: string) =>
    judge([ran(imageID, 15)], { transfers: [first] }, 'refused').map(({ outcome }) => outcome);
  expect([outcomes('v1'), outcomes('v2')]).toEqual([['warn'], ['fail', 'warn']]);
});

const podWith = (image: string, containerID: string): Pod =>
  ({
    metadata: { namespace: 'default', name: 'web' },
    spec: { containers: [{ name: 'main', image }] },
    status: {
      containerStatuses: [
        { name: 'main', imageID: 'v1', containerID, state: { running: { startedAt: '1970-01-01T00:00:20Z' } } },
      ],
    },
  }) as Pod;

test("a run keeps the name that it started under when the pod's spec changes", () => {
  const states = [podWith('app:1', 'a'), podWith('app:2', 'a'), podWith('app:2', 'b')].map(containersOfPod);
  expect(distinctRuns(states).map(({ containerID, image }) => `${containerID} ${image}`)).toEqual([
    'a app:1',
    'b app:2',
  ]);
});

test.each([
  [19_500, 20_000],
  [20_400, 20_400],
  [25_000, 20_000],
])('a container of a pod that appeared at %d ms started no earlier than %d ms', (createdAt, startedAt) => {
  expect(distinctRuns([containersOfPod(podWith('app:1', 'a'))], createdAt)).toMatchObject([{ startedAt }]);
});
