import { createHash } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Environment } from '../../../src/base/world.ts';
import { freePort } from '../../../src/docker/ports.ts';
import { FakeApi, status, type Reply } from './fake-api.ts';
import { FakeDocker } from './fake-docker.ts';
import { nodeLabels, performKind } from './fake-kind.ts';
import { applyRules, injectedFailure, startJob, type Host, type Job, type Rule } from './job.ts';
import { listen, type Listener } from './loopback.ts';
import { printing, stubProgram, type Call } from './stubs.ts';

export interface FakeHost extends Host {
  docker: FakeDocker;
  api: FakeApi;
  /** Every request so far, as `METHOD path`. */
  requests: string[];
  /** Answers that replace the usual ones while they return something. */
  replies: [RegExp, () => Reply | undefined][];
  /** The names that artifacts were announced under. The server refuses each with 409. */
  artifacts: string[];
  /** What lets a step upload to this host. */
  uploadEnv: Environment;
  /** As plain kind leaves one. */
  addCluster: (name: string) => void;
  startJob: () => Promise<Job>;
}

/** Docker, kind, the API server, the registry and the download and artifact servers, all played by the test. */
export async function withFakeHost(work: (host: FakeHost, job: Job) => Promise<void>): Promise<void> {
  const jobs: Job[] = [];
  const rules: Rule[] = [];
  const servers = new Map<number, Promise<Listener>>();
  const serve = (port: number) => {
    const server =
      servers.get(port) ??
      listen(
        createServer((request, response) => void handle(host, request, response)),
        port,
      );
    servers.set(port, server);
    return server;
  };
  const origin = `http://127.0.0.1:${(await serve(0)).port}`;
  const sha256 = createHash('sha256').update(stubProgram).digest('hex');
  const registryPorts: number[] = [];

  const host: FakeHost = {
    docker: new FakeDocker(),
    api: new FakeApi(),
    rules,
    requests: [],
    replies: [],
    artifacts: [],
    uploadEnv: uploadEnv(origin),
    async inputs() {
      registryPorts.push(await freePort());
      const tools = { kind_url: `${origin}/kind`, kubectl_url: `${origin}/kubectl` };
      return {
        ...tools,
        kind_sha256: sha256,
        kubectl_sha256: sha256,
        registry: 'http',
        registry_port: String(registryPorts.at(-1)),
      };
    },
    async perform({ words: [program, ...args], line }) {
      // A port has to be free until a node, or a tunnel to one, takes it.
      for (const port of registryPorts) if (line.includes(`localhost:${port}/hosts.toml`)) await serve(port);
      if (program === 'docker') return host.docker.perform(args);
      if (program === 'kind') return performKind(args, origin);
      return args.includes('port-forward') ? 'exec sleep 600' : printing('Client Version: v1.37.1\n');
    },
    contents: () =>
      Promise.resolve([
        ...host.docker.containers.map(({ Name }) => Name.slice(1)),
        ...host.docker.volumes.keys(),
        ...host.docker.tags,
      ]),
    addCluster(name) {
      for (const role of ['control-plane', 'worker'])
        host.docker.addContainer(`${name}-${role}`, nodeLabels(name, role));
    },
    async startJob() {
      const job = await startJob(host);
      jobs.push(job);
      return job;
    },
  };
  try {
    await work(host, await host.startJob());
    const { refused } = host.docker;
    if (refused.length > 0) throw new Error(`the fake Docker does not know: ${refused.join('; ')}`);
  } finally {
    for (const job of jobs) job.end();
    for (const server of servers.values()) (await server).close();
  }
}

// The artifact library reads the ids of the run and the job from the token.
const claims = Buffer.from(JSON.stringify({ scp: 'Actions.Results:run:job' })).toString('base64url');

export const uploadEnv = (server: string): Environment => ({
  ACTIONS_RESULTS_URL: server,
  ACTIONS_RUNTIME_TOKEN: `e30.${claims}.`,
});

async function handle(host: FakeHost, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = 'GET' } = request;
  const url = new URL(request.url ?? '', 'http://localhost');
  const words = [method, url.pathname];
  const call: Call = {
    words,
    line: words.join(' '),
    marks: [url.pathname],
    ended: new Promise((resolve) => response.once('close', resolve)),
  };
  host.requests.push(call.line);
  const sent = await text(request).catch(() => '{}');
  const isStopped = (await applyRules(host.rules, call)) !== undefined;
  const { code, body, headers } = isStopped
    ? status(500, injectedFailure)
    : (host.replies.find(([pattern]) => pattern.test(call.line))?.[1]() ?? usualReply(host, method, url, sent));
  response.writeHead(code, headers).flushHeaders();
  if (body !== undefined) response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

function usualReply(host: FakeHost, method: string, url: URL, sent: string): Reply {
  if (/^\/(kind|kubectl)$/.test(url.pathname)) return { code: 200, body: stubProgram };
  if (!url.pathname.endsWith('/CreateArtifact')) return host.api.answer(method, url, sent);
  host.artifacts.push((JSON.parse(sent) as { name: string }).name);
  return { code: 409, body: { code: 'already_exists', msg: 'an artifact with this name already exists' } };
}
