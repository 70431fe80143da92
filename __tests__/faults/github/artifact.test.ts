import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import type { UploadAnswer } from '../../../src/github/artifact.ts';
import { startArtifactService, uploadSignature, type ArtifactService } from '../../support/artifact-service.ts';
import { blobError } from '../../support/results-service.ts';
import { projectRoot } from '../../support/environment.ts';
import { withFakeHost } from '../../support/faults/fake-host.ts';
import type { Job } from '../../support/faults/job.ts';
import { bare, succeeds } from '../../support/faults/steps.ts';
import { replay } from '../../support/replay.ts';

const withService = (work: (service: ArtifactService, job: Job) => Promise<void>) =>
  withFakeHost(async (_, job) => {
    const service = await startArtifactService();
    await work(service, job).finally(service.close);
  });

async function failedJob({ env }: ArtifactService, job: Job): Promise<string> {
  const run = { GITHUB_SERVER_URL: 'https://github.com', GITHUB_REPOSITORY: 'team/app', GITHUB_RUN_ID: '7' };
  const use = await job.use({ ...bare, guards: 'warn', diagnostics: 'failure' }, { ...env, ...run });
  await succeeds(use.main());
  return (await succeeds(use.post('failure'))).log;
}

/** The bundled uploader alone, for files and waits that a job on fakes does not give. */
async function upload(
  service: ArtifactService,
  { sandbox }: Job,
  files: Record<string, Buffer>,
  env = {},
  within = 240_000,
) {
  for (const [path, content] of Object.entries(files)) sandbox.write(`in/${path}`, content);
  const request = { name: 'logs', folder: join(sandbox.folder, 'in'), files: Object.keys(files), within };
  const { stdout } = await execa(process.execPath, [join(projectRoot, 'dist/uploader.mjs')], {
    input: JSON.stringify(request),
    env: { ...sandbox.env, ...service.env, ...env },
    extendEnv: false,
  });
  return JSON.parse(stdout) as UploadAnswer;
}

const oneFile = { 'a.log': Buffer.from('a') };

test.concurrent(
  "a failed job's two artifacts come back whole, and the summary links to the report and says how to replay",
  () =>
    withService(async (service, job) => {
      const log = await failedJob(service, job);
      const summary = readFileSync(join(job.sandbox.folder, 'files/STEP_SUMMARY'), 'utf8');
      const [name = '', report = ''] = [...service.artifacts.keys()].sort();
      expect(Object.fromEntries(service.mediaTypes)).toEqual({
        [name]: 'application/zip',
        [`${name}.html`]: 'text/html',
      });
      expect(summary).toContain(
        `/team/app/actions/runs/7/artifacts/${[...service.mediaTypes.keys()].indexOf(report) + 1}"`,
      );
      expect(log).not.toMatch(new RegExp(`${uploadSignature}|${service.env.ACTIONS_RUNTIME_TOKEN}|add-mask`));

      const out = join(job.sandbox.folder, 'out');
      await service.download(name, out);
      const listed = readFileSync(join(out, 'index.txt'), 'utf8')
        .split(/^Collected.*/m)[1]!
        .trim()
        .split('\n');
      const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      expect(files.map(({ parentPath, name }) => join(parentPath, name)).sort()).toEqual(
        [...listed, 'index.txt'].map((file) => join(out, file)).sort(),
      );
      expect(service.artifacts.get(report)).toEqual(readFileSync(join(out, 'report.html')));

      expect(summary).toContain(
        `\ngh run download 7 --repo team/app --name ${name} --dir ${name}\nkindguard replay ${name}\n`,
      );
      const zip = job.sandbox.write('artifact.zip', service.artifacts.get(name)!);
      expect(await replay(job.sandbox, [zip, '--', '/bin/echo', 'ran'])).toMatchObject({ exitCode: 0, stdout: 'ran' });
    }),
);

test.concurrent('an archive of two blocks is whole, though the first is refused once and so arrives last', () =>
  withService(async (service, job) => {
    const files = { 'pods/app/main.log': randomBytes(9 * 1024 * 1024), 'empty.log': Buffer.alloc(0) };
    const refusals = [blobError(503, 'ServerBusy')];
    service.fault = (operation) => (operation === 'block' ? refusals.shift() : undefined);

    expect(await upload(service, job, files)).toEqual({ id: 1 });
    expect(service.operations).toEqual(['CreateArtifact', 'block', 'block', 'block', 'blocklist', 'FinalizeArtifact']);
    const out = join(job.sandbox.folder, 'out');
    await service.download('logs', out);
    for (const [path, content] of Object.entries(files))
      expect(readFileSync(join(out, path)).equals(content)).toBe(true);
  }),
);

test.concurrent(
  'a service that keeps failing is quoted when the time runs out, which is before the library gives up',
  () =>
    withService(async (service, job) => {
      service.fault = () => (job.hurry(), { code: 503, body: { msg: 'down for repairs' } });
      const { FAULT_FILE, CLOCK_FILE } = job.env;
      const clock = new URL('../../support/faults/fast-clock.js', import.meta.url).href;
      const env = { FAULT_FILE, CLOCK_FILE, NODE_OPTIONS: `${job.sandbox.env.NODE_OPTIONS} --import=${clock}` };
      expect(await upload(service, job, oneFile, env, 35_000)).toEqual({
        error: expect.stringMatching(/^not finished after 35s.*\(503\).*down for repairs/),
      });
    }),
);

test.concurrent('a refusal is a warning without the signature that it quotes, and the diagnostics stay', () =>
  withService(async (service, job) => {
    service.fault = (operation, url) =>
      operation === 'block' ? blobError(403, 'Blocked', `blocked: ${url.href.replaceAll('&', '&amp;')}`) : undefined;
    const log = await failedJob(service, job);
    expect(log).toMatch(/::warning .*the upload failed.*blocked: http/);
    expect(log).not.toContain(uploadSignature);
    expect(readdirSync(/only in (\S+)\n/.exec(log)![1]!)).toContain('index.txt');
  }),
);

test.concurrent.each([
  {
    said: 'storage quota has been hit',
    on: 'CreateArtifact',
    reply: { code: 403, body: { msg: 'insufficient usage' } },
  },
  {
    said: 'FinalizeArtifact: response from backend was not ok',
    on: 'FinalizeArtifact',
    reply: { code: 200, body: {} },
  },
  { said: 'not currently supported on GHES', env: { GITHUB_SERVER_URL: 'https://git.example.com' } },
])('an upload that cannot work says: $said', ({ said, on, reply, env }) =>
  withService(async (service, job) => {
    service.fault = (operation) => (operation === on ? reply : undefined);
    expect(await upload(service, job, oneFile, env)).toEqual({ error: expect.stringContaining(said) });
    expect([service.operations.at(-1), service.artifacts.size]).toEqual([on, 0]);
  }),
);
