// Runs a command inside the lab with the inputs that stand in for the pins, which cannot be reached from there.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { sha256OfFile } from '../../src/base/sha256.ts';

const { LAB_HOME: home = '', LAB_KUBERNETES: minor = '1.34' } = process.env;
const kubernetes = join(home, 'kubernetes', minor);
const version = readFileSync(join(kubernetes, 'version'), 'utf8').trim();
const tools = { kind: join(home, 'tools/kind'), kubectl: join(kubernetes, 'conda/bin/kubectl') };

const server = createServer((request, response) => {
  const [, file] = Object.entries(tools).find(([name]) => name === basename(request.url ?? '')) ?? [];
  if (file) pipeline(createReadStream(file), response, () => undefined);
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const inputs = {
  kind_url: `${origin}/kind`,
  kind_sha256: await sha256OfFile(tools.kind),
  kubectl_url: `${origin}/kubectl`,
  kubectl_sha256: await sha256OfFile(tools.kubectl),
  kubectl_version: version,
  node_image: `lab/kind-node:${version}`,
  registry_image: 'lab/registry:2',
};
const env = {
  ...process.env,
  TEST_INPUTS: JSON.stringify(inputs),
  TEST_BUSYBOX_IMAGE: 'lab/busybox:1',
  TEST_NODEJS_IMAGE: 'lab/nodejs:24',
};

const [program = '', ...args] = process.argv.slice(2);
const [code] = (await once(spawn(program, args, { env, stdio: 'inherit' }), 'exit')) as [number | null];
process.exit(code ?? 1);
