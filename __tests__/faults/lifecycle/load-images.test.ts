import { expect, test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, succeeds } from '../../support/faults/steps.ts';
import { failing, printing } from '../../support/faults/stubs.ts';
import { tarOf } from '../../support/tar.ts';

const inputs = { ...bare, registry: 'http', load_images: 'app:1' };
const saved = /^docker save .*app:1/;
const wasCalled = ({ calls }: Job, pattern: RegExp) => calls.some((call) => pattern.test(call));

test.concurrent("the image passes through the early registry, which is stopped before the registry's pod is made", () =>
  withFakeHost(async (host, job) => {
    let requestsBeforeStop: string[] = [];
    job.rules.push({ on: /tasks kill/, act: () => void (requestsBeforeStop = [...host.requests]) });
    await succeeds((await job.use(inputs)).main());
    expect([wasCalled(job, /content fetch/), wasCalled(job, saved)]).toEqual([true, false]);
    expect(requestsBeforeStop).toContain('GET /v2/');
    expect(requestsBeforeStop.join()).not.toContain('daemonsets');
    expect(host.requests.join()).toContain('daemonsets');
  }),
);

test.concurrent.each([
  ['the early registry does not start', /registry serve/, 'the registry did not start ahead of Kubernetes'],
  ['Docker cannot push', /^docker push/, 'app:1 did not get through the registry'],
  ['a node cannot pull', /^docker exec kind-worker .*content fetch/s, 'app:1 did not get through the registry'],
  ['a node cannot unpack', /snapshots unpack/, 'app:1 did not get through the registry'],
])('it is saved and sent when %s', (_, on, said) =>
  withFakeHost(async (_, job) => {
    job.rules.push({ on, act: () => failing('broken') });
    expect((await succeeds((await job.use(inputs)).main())).log).toContain(said);
    expect([wasCalled(job, saved), wasCalled(job, /tasks kill/)]).toEqual([true, true]);
  }),
);

test.concurrent('an image that did not get through is sent without waiting for the API server, which may need it', () =>
  withFakeHost(async (_, job) => {
    const isSaved = Promise.withResolvers<undefined>();
    job.rules.push(
      { on: /^docker tag -- app:1/, act: () => failing('broken') },
      { on: saved, act: () => isSaved.resolve(undefined) },
      { on: /HOSTNAME\/6443/, act: () => isSaved.promise },
    );
    await succeeds((await job.use({ ...inputs, tune: 'true', load_images: 'other:1\napp:1' })).main());
    expect(wasCalled(job, /^docker save .*other:1/)).toBe(false);
  }),
);

test.concurrent('a disk that is too full to unpack it fails the step, and is named', () =>
  withFakeHost(async (_, job) => {
    const on = /^docker exec (--interactive )?kind-worker .*(snapshots unpack|images import)/s;
    job.rules.push({ on, act: () => failing('no space left on device') });
    expect(await (await job.use(inputs)).main()).toMatchObject({
      code: 1,
      log: expect.stringContaining('disk full: kind-worker'),
    });
  }),
);

test.concurrent.each(['an older image store', 'an archive beside it', 'no registry'])(
  'it is saved and sent at once with %s',
  (reason) =>
    withFakeHost(async (_, job) => {
      const archive = await tarOf({ 'manifest.json': '[{"RepoTags":["app:1"],"Config":"c","Layers":[]}]', c: '{}' });
      if (reason === 'an older image store')
        job.rules.push({
          on: /^docker info/,
          act: () => printing('{"DriverStatus":[["Backing Filesystem","extfs"]]}'),
        });
      const use = await job.use({
        ...inputs,
        ...(reason === 'no registry' && { registry: 'false' }),
        ...(reason === 'an archive beside it' && { load_images: `${job.sandbox.write('app.tar', archive)}\napp:1` }),
      });
      await succeeds(use.main());
      expect([wasCalled(job, saved), wasCalled(job, /registry serve/)]).toEqual([true, false]);
    }),
);
