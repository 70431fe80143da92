import { expect, test } from '@jest/globals';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, expectNothingLeft, succeeds } from '../../support/faults/steps.ts';
import { failing } from '../../support/faults/stubs.ts';

const inputs = { ...bare, registry: 'http' };
const saved = /^docker save .*app:1/;
const wasSaved = ({ calls }: Job) => calls.some((call) => saved.test(call));

test.concurrent('load_images is sent without waiting for the API server, which may need it', () =>
  withFakeHost(async (_, job) => {
    const isSaved = Promise.withResolvers<undefined>();
    job.rules.push(
      { on: saved, act: () => isSaved.resolve(undefined) },
      { on: /HOSTNAME\/6443/, act: () => isSaved.promise },
    );
    await succeeds((await job.use({ ...inputs, tune: 'true', load_images: 'app:1' })).main());
    expect(wasSaved(job)).toBe(true);
  }),
);

test.concurrent('a disk that is too full for load_images fails the step, and is named', () =>
  withFakeHost(async (_, job) => {
    const on = /^docker exec --interactive kind-worker .*images import/s;
    job.rules.push({ on, act: () => failing('no space left on device') });
    expect(await (await job.use({ ...inputs, load_images: 'app:1' })).main()).toMatchObject({
      code: 1,
      log: expect.stringContaining('disk full: kind-worker'),
    });
  }),
);

test.concurrent.each([
  ['Docker cannot push', /^docker push/],
  ['a node cannot pull', /^docker exec kind-worker .*content fetch/s],
])('load saves and sends the image only when %s', (_, on) =>
  withFakeHost(async (_, job) => {
    await succeeds((await job.use(inputs)).main());
    await succeeds(job.kindguard(['load', 'app:1']));
    expect(wasSaved(job)).toBe(false);

    job.rules.push({ on, act: () => failing('broken') });
    expect((await succeeds(job.kindguard(['load', 'app:1']))).log).toContain('app:1 did not get through the registry');
    expect(wasSaved(job)).toBe(true);
  }),
);

test.concurrent.each(['load', 'push'])('the post step removes the tag of a %s that was killed', (command) =>
  withFakeHost(async (host, job) => {
    const before = await host.contents();
    const use = await job.use(inputs);
    await succeeds(use.main());
    job.inject('kill', /^docker push/);
    expect(await job.kindguard([command, 'app:1'])).toMatchObject({ signal: 'SIGKILL' });
    expect(await host.contents()).toContainEqual(expect.stringContaining('kindguard/staging'));

    await succeeds(use.post());
    await expectNothingLeft(host, job, before);
  }),
);
