import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { connect, createServer as createTcpServer, type AddressInfo, type Server } from 'node:net';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { docker, ensureImage } from '../../../__tests__/support/docker.ts';
import { testInputs } from '../../../__tests__/support/environment.ts';
import { sha256OfFile } from '../../../src/base/sha256.ts';
import { silentLog } from '../../../src/base/world.ts';
import { runnerToolStore } from '../../../src/github/tool-cache.ts';
import type { RawInputs } from '../../../src/inputs/inputs.ts';
import { makePlan } from '../../../src/inputs/plan.ts';
import { installTools } from '../../../src/lifecycle/install-tools.ts';
import { userToolStore } from '../../../src/tools/tool-store.ts';
import { hostPlatform } from '../../../src/tools/upstream.ts';

/** Where both sides get their tools and images. */
export interface Supply {
  inputs: RawInputs;
  /** Readies the tool cache and Docker for one run, and returns the cache's folder. */
  reset: () => Promise<string>;
  close: () => Promise<void>;
}

const bytesPerSecond = 50e6;

/** The tools are in the tool cache, in the places of both sides, and the images in Docker. */
export async function warmSupply(): Promise<Supply> {
  const { folder, paths, inputs } = await fetchOnce();
  const cache = join(folder, 'cache');
  Object.assign(process.env, { RUNNER_TOOL_CACHE: cache });
  for (const name of ['kind', 'kubectl'] as const) {
    await runnerToolStore.keep(name, await sha256OfFile(paths[name]), paths[name]);
    cpSync(paths[name], join(cache, 'kind', inputs.version, hostPlatform().replace(/.*-/, ''), name, 'bin', name));
  }
  return {
    inputs,
    reset: () => Promise.resolve(cache),
    close: () => rm(folder, { recursive: true }),
  };
}

/** Each run starts with an empty tool cache and without the images, and gets them from throttled loopback servers. */
export async function coldSupply(): Promise<Supply> {
  const { folder, paths, inputs } = await fetchOnce();
  const files = createServer((request, response) => {
    const name = request.url?.includes('kubectl') ? 'kubectl' : 'kind';
    const bytes = readFileSync(paths[name]);
    const chunks = Array.from({ length: Math.ceil(bytes.length / 2 ** 18) }, (_, at) =>
      bytes.subarray(at * 2 ** 18, (at + 1) * 2 ** 18),
    );
    pipeline(Readable.from(chunks), throttled, response, () => undefined);
  });
  const upstream = await docker(['run', '--detach', '--publish=127.0.0.1::5000', inputs.registry_image]);
  const upstreamPort = Number((await docker(['port', upstream, '5000'])).replace(/.*:/, ''));
  const images = createTcpServer((client) => {
    const server = connect(upstreamPort, '127.0.0.1');
    pipeline(client, server, throttled, client, () => undefined);
  });
  const [origin, registry] = [`http://127.0.0.1:${await listen(files)}`, `localhost:${await listen(images)}`];
  const remote = {
    node_image: await publishCopy(
      inputs.node_image,
      `${registry}/node:${/:(v[\d.]+)/.exec(inputs.node_image)?.[1] ?? '1'}`,
    ),
    registry_image: await publishCopy(inputs.registry_image, `${registry}/registry:1`),
  };
  const cache = join(folder, 'cache');
  const forget = () => docker(['rmi', '--force', ...Object.values(remote)]);
  return {
    inputs: { ...inputs, ...remote, kind_url: `${origin}/kind`, kubectl_url: `${origin}/kubectl` },
    async reset() {
      rmSync(cache, { recursive: true, force: true });
      mkdirSync(cache);
      await forget();
      return cache;
    },
    async close() {
      await Promise.all([forget(), docker(['rm', '--force', '--volumes', upstream])]);
      for (const server of [files, images]) server.close().unref();
      rmSync(folder, { recursive: true });
    },
  };
}

async function fetchOnce() {
  const folder = mkdtempSync(join(tmpdir(), 'kindguard-benchmark-'));
  const world = { env: process.env, log: silentLog, signal: new AbortController().signal };
  const plan = makePlan(world, testInputs);
  const { paths } = await installTools(world, plan, userToolStore({ XDG_CACHE_HOME: folder }), 'benchmark');
  const inputs = {
    ...testInputs,
    version: plan.kind.version,
    kubectl_version: plan.kubectl.version,
    kind_sha256: await sha256OfFile(paths.kind),
    kubectl_sha256: await sha256OfFile(paths.kubectl),
    node_image: plan.nodeImages.join(),
    registry_image: plan.registry?.image ?? '',
  };
  await Promise.all([inputs.node_image, inputs.registry_image].map(ensureImage));
  return { folder, paths, inputs };
}

/** A copy with a layer of its own, so that removing it leaves Docker nothing to reuse. */
async function publishCopy(image: string, reference: string): Promise<string> {
  const config = JSON.parse(await docker(['image', 'inspect', '--format={{json .Config}}', image])) as {
    Entrypoint: string[];
    Cmd?: string[] | null;
    Env: string[];
  };
  const changes = [
    `ENTRYPOINT ${JSON.stringify(config.Entrypoint)}`,
    `CMD ${JSON.stringify(config.Cmd ?? [])}`,
    ...config.Env.map((each) => `ENV ${each}`),
  ];
  const container = await docker(['create', image]);
  await execa('docker', ['export', container], { buffer: false }).pipe('docker', [
    'import',
    ...changes.map((each) => `--change=${each}`),
    '-',
    reference,
  ]);
  await docker(['rm', '--volumes', container]);
  await docker(['push', reference]);
  return reference;
}

async function* throttled(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let due = 0;
  for await (const chunk of source) {
    // A little credit, because timers are late. An idle connection saves up no more than that.
    due = Math.max(due, performance.now() - 20) + (chunk.length / bytesPerSecond) * 1000;
    if (due > performance.now() + 5) await sleep(due - performance.now());
    yield chunk;
  }
}

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
