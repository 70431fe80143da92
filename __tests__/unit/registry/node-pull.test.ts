import { expect, test } from '@jest/globals';
import { whyPullFails } from '../../../src/registry/node-pull.ts';
import { worldWith } from '../../support/inputs.ts';
import { createSandbox } from '../../support/sandbox.ts';

// What curl says under a profile that forbids the socket.
const forbidden = 'echo "curl: (7) Failed to connect to localhost port 80" >&2; exit 7';
const fatal = (message: string, level = 'fatal') =>
  `echo 'time="2026-01-05T10:02:11Z" level=${level} msg=${JSON.stringify(message)}' >&2; exit 1`;

/** Runs the node's script here, with these as the node's programs. */
async function pullWith(crictl: string, curl = forbidden): Promise<string | undefined> {
  const sandbox = createSandbox();
  for (const [name, script] of Object.entries({ docker: 'shift 2; exec "$@"', crictl, curl }))
    sandbox.write(`bin/${name}`, `#!/bin/bash\n${script}\n`, 0o755);
  const world = worldWith({ PATH: `${sandbox.folder}/bin:${process.env.PATH}` });
  return whyPullFails(world, 'node', 'localhost:5000/check:1').finally(sandbox.remove);
}

test('a pull does not need curl', async () => {
  expect(await pullWith('[[ $* == *"pull localhost:5000/check:1" ]]')).toBeUndefined();
});

test.each([
  ['', 'fatal'],
  ['', 'error'],
  ['rpc error: code = Unknown desc = ', 'fatal'],
])("a refusal is containerd's own words, after %j at the level %s", async (prefix, level) => {
  const reason = 'failed to pull "localhost:5000/check:1": certificate signed by unknown authority';
  expect(await pullWith(fatal(`pulling image: ${prefix}${reason}`, level))).toBe(reason);
});

test('a CRI that cannot be reached is no refusal', async () => {
  await expect(pullWith(fatal('validate service connection: unknown service'))).rejects.toThrow(
    /gave no answer to a pull: .*unknown service/,
  );
});

test.each([
  ['grpc-status: 0', undefined],
  [String.raw`grpc-status: 2\r\ngrpc-message: not%%20found`, 'not found'],
])('a node without crictl is asked with curl: %s', async (headers, reason) => {
  expect(await pullWith('exit 127', `cat >/dev/null; printf 'HTTP/2 200\\r\\n${headers}\\r\\n'`)).toBe(reason);
});
