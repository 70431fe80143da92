import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { lastLines } from '../base/text.ts';
import type { Environment } from '../base/world.ts';

export interface NodeScript {
  /** Resolves once the script has answered this line. One at a time; once it has thrown, it always does. */
  round(line: string): Promise<void>;
  close: () => void;
}

type Receiver = (kind: string, path: string, bytes: Buffer) => void;

/**
 * Keeps a script running on a node, since a `docker exec` for each read costs more than the read. For each line of input the
 * script prints messages of three fields that end in NUL, and last one of the kind `done`. Between rounds it keeps no
 * process alive, and it ends when its input does.
 */
export function openNodeScript(env: Environment, node: string, command: string[], receive: Receiver): NodeScript {
  const child = spawn('docker', ['exec', '--interactive', node, ...command], { env });
  const handles = [child, ...child.stdio.filter((pipe) => pipe instanceof Socket)];
  let round: PromiseWithResolvers<void> | undefined;
  let failure: Error | undefined;
  let complaint = '';
  function close(error: unknown = new Error('the reading was stopped')): void {
    failure ??= error as Error;
    round?.reject(failure);
    // The end of its input is what ends the script: Docker passes no signal on.
    child.stdin.destroy();
    child.stdout.destroy();
    child.stderr.destroy();
    child.kill('SIGKILL');
  }
  const read = messageReader((kind, path, bytes) => (kind === 'done' ? round?.resolve() : receive(kind, path, bytes)));
  child.on('error', close);
  child.on('close', () => close(new Error(lastLines(complaint.trim(), 1) || 'docker exec ended')));
  child.stdin.on('error', () => undefined);
  child.stderr.on('data', (bytes: Buffer) => (complaint = (complaint + bytes.toString()).slice(-500)));
  child.stdout.on('data', (bytes: Buffer) => {
    try {
      read(bytes);
    } catch (error) {
      close(error);
    }
  });
  return {
    async round(line) {
      if (failure) throw failure;
      round = Promise.withResolvers();
      for (const each of handles) each.ref();
      child.stdin.write(`${line}\n`);
      await round.promise;
      for (const each of handles) each.unref();
    },
    close: () => close(),
  };
}

function messageReader(receive: Receiver): (chunk: Buffer) => void {
  let fields: Buffer[] = [];
  let pieces: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(0, start)) >= 0; start = end + 1) {
      fields.push(Buffer.concat([...pieces, chunk.subarray(start, end)]));
      pieces = [];
      const [kind, path, bytes] = fields;
      if (!kind || !path || !bytes) continue;
      fields = [];
      receive(kind.toString(), path.toString(), bytes);
    }
    pieces.push(chunk.subarray(start));
  };
}
