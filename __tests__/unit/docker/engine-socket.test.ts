import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import type { World } from '../../../src/base/world.ts';
import { onNode, onNodeToExit } from '../../../src/docker/docker.ts';
import { findEngineSocket } from '../../../src/docker/engine-socket.ts';
import { useSandbox, worldWith } from '../../support/inputs.ts';

const sandbox = useSandbox();

type Route = 'ping' | 'exec' | 'start' | 'json';
let answers: Record<Route, (response: ServerResponse) => unknown>;
let requests: string[];
let engine: Server;
let world: World;
let path: string;

function frame(stream: number, content: Buffer): Buffer {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(content.length, 4);
  return Buffer.concat([header, content]);
}

const withDocker = (script: string) => sandbox.write('bin/docker', `#!/bin/sh\n${script}\n`, 0o755);

beforeEach(async () => {
  requests = [];
  answers = {
    ping: (response) => response.setHeader('Api-Version', '1.51').end('OK'),
    exec: (response) => response.end('{"Id":"a1"}'),
    start: (response) => response.end(),
    json: (response) => response.end('{"ExitCode":0}'),
  };
  engine = createServer((request, response) => {
    void text(request).then((sent) => {
      requests.push(`${request.method} ${request.url} ${sent}`.trim());
      answers[/[a-z]+$/.exec(request.url!)![0] as Route](response);
    });
  });
  path = join(sandbox.folder, 'engine.sock');
  await once(engine.listen(path), 'listening');
  withDocker('echo "from docker $*"');
  world = { ...worldWith({ PATH: join(sandbox.folder, 'bin') }), engineSocket: { path, version: '1.51' } };
});
afterEach(() => {
  engine.close();
  engine.closeAllConnections();
});

describe('the socket', () => {
  test('is the one that docker names, with the version that the engine speaks', async () => {
    withDocker(`echo unix://${path}`);
    expect(await findEngineSocket(world)).toEqual({ path, version: '1.51' });
  });

  test.each([
    ['is on another machine', () => 'echo ssh://builder.invalid'],
    ['does not let this user in, or is not there', () => `echo unix://${path}.absent`],
    ['has a client that knows no contexts', () => `echo unix://${path}; exit 1`],
  ])('is not used if the engine %s', async (_, script) => {
    withDocker(script());
    expect(await findEngineSocket(world)).toBeUndefined();
    expect(requests).toEqual([]);
  });
});

describe('a command on a node', () => {
  test('keeps its words, its two streams and its exit code, and a letter that two frames share', async () => {
    const word = Buffer.from('café');
    const frames = [frame(1, word.subarray(0, 4)), frame(2, Buffer.from('oh')), frame(1, word.subarray(4))];
    answers.start = (response) => response.end(Buffer.concat(frames));
    answers.json = (response) => response.end('{"ExitCode":3}');
    expect(await onNodeToExit(world, 'a/b', ['echo', '"$x"'])).toEqual({ code: 3, stdout: 'café', stderr: 'oh' });
    expect(requests[0]).toContain('POST /v1.51/containers/a%2Fb/exec {"Cmd":["echo","\\"$x\\""]');
    await expect(onNode(world, 'node', ['false'])).rejects.toThrow('docker exec exited with 3: oh');
  });

  test('goes through docker if it has input', async () => {
    expect(await onNode(world, 'node', ['cat'], { input: 'a' })).toBe('from docker exec --interactive node cat\n');
  });

  test.each<[string, Route, (response: ServerResponse) => unknown, RegExp]>([
    ['refuses', 'exec', (response) => response.writeHead(409).end('{"message":"not running"}'), /daemon: not running/],
    ['hangs up', 'exec', (response) => response.destroy(), /ended: socket hang up/],
    ['breaks off the output', 'start', (response) => response.write('1', () => response.destroy()), /ended: aborted/],
    ['has no exit code', 'json', (response) => response.end('{"ExitCode":null}'), /its output ended before it did/],
    [
      'has it still running',
      'json',
      (response) => response.end('{"Running":true,"ExitCode":0}'),
      /ended before it did/,
    ],
  ])('does not pass if the engine %s', async (_, route, answer, message) => {
    answers[route] = answer;
    await expect(onNode(world, 'node', ['true'])).rejects.toThrow(message);
  });

  test.each<Route>(['exec', 'start', 'json'])(
    'ends at its deadline, or with a cancel, while %s hangs',
    async (route) => {
      answers[route] = (response) => response.flushHeaders();
      await expect(onNode(world, 'node', ['true'], { within: 50 })).rejects.toThrow('docker exec did not finish in');

      const cancel = new AbortController();
      answers[route] = () => cancel.abort(new Error('cancelled by SIGINT'));
      await expect(onNode({ ...world, signal: cancel.signal }, 'node', ['true'])).rejects.toThrow(
        'docker exec was stopped: cancelled by SIGINT',
      );
    },
  );
});
