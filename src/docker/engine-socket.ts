import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../base/errors.ts';
import { run, type Exit } from '../base/process.ts';
import { formatDuration } from '../base/time.ts';
import type { EngineSocket, World } from '../base/world.ts';

// Starting `docker` costs more than most commands that it runs on a node, and a cluster's start runs dozens while it is
// short of CPU. https://docs.docker.com/reference/api/engine/

/** The socket of the engine that `docker` talks to, if that is on this machine and lets this user in. Never throws. */
export async function findEngineSocket(world: World): Promise<EngineSocket | undefined> {
  try {
    const within = 5000;
    const host = await run(world, 'docker', ['context', 'inspect', '--format={{.Endpoints.docker.Host}}'], { within });
    const path = /^unix:\/\/(.+)/.exec(host)?.[1];
    if (!path) return undefined;
    const { headers } = await send(path, AbortSignal.any([world.signal, AbortSignal.timeout(within)]), '/_ping');
    const version = headers['api-version'];
    return typeof version === 'string' ? { path, version } : undefined;
  } catch {
    return undefined;
  }
}

/** Ends and fails as `docker exec` does, for a command that reads no input. */
export async function execThroughSocket(
  world: World,
  { path, version }: EngineSocket,
  container: string,
  command: string[],
  within = 60_000,
): Promise<Exit> {
  world.signal.throwIfAborted();
  const deadline = AbortSignal.timeout(within);
  const signal = AbortSignal.any([world.signal, deadline]);
  const call = async (route: string, body?: object) => (await send(path, signal, `/v${version}${route}`, body)).body;
  try {
    const settings = { Cmd: command, AttachStdout: true, AttachStderr: true };
    const created = await call(`/containers/${encodeURIComponent(container)}/exec`, settings);
    const { Id } = JSON.parse(created.toString()) as { Id: string };
    const printed = await call(`/exec/${Id}/start`, {});
    const { Running, ExitCode } = JSON.parse((await call(`/exec/${Id}/json`)).toString()) as {
      Running: boolean;
      ExitCode: number | null;
    };
    if (Running || ExitCode === null) throw new Error('its output ended before it did');
    return { code: ExitCode, ...splitStreams(printed) };
  } catch (error) {
    if (error instanceof Refusal) return { code: 1, stdout: '', stderr: `${error.message}\n` };
    let reason = `ended: ${messageOf(error)}`;
    if (world.signal.aborted) reason = `was stopped: ${messageOf(world.signal.reason)}`;
    else if (deadline.aborted) reason = `did not finish in ${formatDuration(within)}`;
    // eslint-disable-next-line preserve-caught-error -- after an abort it says only that there was one.
    throw new Error(`docker exec ${reason}`);
  }
}

class Refusal extends Error {}

async function send(socketPath: string, signal: AbortSignal, path: string, sent?: object) {
  const headers = { 'content-type': 'application/json' };
  const asked = request({ socketPath, path, method: sent ? 'POST' : 'GET', headers, signal, agent: false });
  const [response] = (await once(asked.end(sent && JSON.stringify(sent)), 'response')) as [IncomingMessage];
  // An abort from here on shows in the response.
  asked.on('error', () => undefined);
  const body = await buffer(response);
  signal.throwIfAborted();
  if ((response.statusCode ?? 0) < 400) return { headers: response.headers, body };
  throw new Refusal(`Error response from daemon: ${(JSON.parse(body.toString()) as { message: string }).message}`);
}

/** Each frame has eight bytes before it: the number of its stream in the first, and its length in the last four. */
function splitStreams(frames: Buffer): Pick<Exit, 'stdout' | 'stderr'> {
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  for (let at = 0; at < frames.length;) {
    const end = at + 8 + frames.readUInt32BE(at + 4);
    (frames[at] === 1 ? stdout : stderr).push(frames.subarray(at + 8, end));
    at = end;
  }
  return { stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}
