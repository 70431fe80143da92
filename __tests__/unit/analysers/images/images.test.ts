import { afterAll, expect, test } from '@jest/globals';
import { containersIn } from '../../../../src/analysers/images/images.ts';
import { readJournal } from '../../../../src/recording/journal.ts';
import { unpackJournal } from '../../../support/journals.ts';
import { createSandbox } from '../../../support/sandbox.ts';

const sandbox = createSandbox();
afterAll(() => sandbox.remove());

test("a real job's recording gives each container once, with the name and the ID of its image", async () => {
  const { containers, blind } = containersIn(await readJournal(unpackJournal(sandbox, 'job-chart-healthy')));
  expect(blind).toBeUndefined();
  expect(containers.map(({ image }) => image)).toContainEqual(expect.stringContaining('busybox'));
  expect(new Set(containers.map(({ containerID }) => containerID)).size).toBe(containers.length);
  expect(containers.filter(({ imageID }) => !/sha256:[\da-f]{64}$/.test(imageID))).toEqual([]);
});
