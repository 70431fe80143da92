// Runs a command inside the lab with the inputs that stand in for the pins, which cannot be reached from there.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { sha256OfFile } from '../../src/base/sha256.ts';

const tools = join(process.env.LAB_HOME ?? '', 'tools');
const server = createServer((request, response) => {
  pipeline(createReadStream(join(tools, basename(request.url ?? ''))), response, () => undefined);
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const inputs = {
  kind_url: `${origin}/kind`,
  kind_sha256: await sha256OfFile(join(tools, 'kind')),
  kubectl_url: `${origin}/kubectl`,
  kubectl_sha256: await sha256OfFile(join(tools, 'kubectl')),
  kubectl_version: 'v1.34.3',
  node_image: 'lab/kind-node:v1.34.3',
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
