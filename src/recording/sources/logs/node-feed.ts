import { addAbortListener } from 'node:events';
import { messageOf } from '../../../base/errors.ts';
import { formatDuration } from '../../../base/time.ts';
import type { Environment } from '../../../base/world.ts';
import { openNodeLogs, type LogFile, type LogFileListener, type NodeLogs } from '../../../docker/node-logs.ts';
import { CriLog } from './cri-log.ts';
import type { Feed } from './feed.ts';
import type { Run, Runs } from './runs.ts';

// On a busy machine a round may take long, so it is late only when nothing comes.
const silenceLimit = 5000;

/** Reads the files of a kind node, which costs far less than a request for each container. */
export function nodeFeed(env: Environment, node: string, runs: Runs): Feed {
  const files = new Map<string, { run: Run; log: CriLog }>();
  const keyOf = ({ uid, container, run }: LogFile) => `${uid}/${container}/${run}`;
  let silence: NodeJS.Timeout | undefined;
  const listener: LogFileListener = {
    opened(file) {
      silence?.refresh();
      const run = runs.ofFile(node, file);
      run.resume();
      run.isFileOpen = true;
      files.set(keyOf(file), { run, log: new CriLog((at, line) => run.add(at, line)) });
    },
    grew(file, bytes, isAfterSkip) {
      silence?.refresh();
      const open = files.get(keyOf(file));
      if (isAfterSkip) {
        open?.run.skipped();
        open?.log.skip();
      }
      open?.log.add(bytes);
    },
    closed(file) {
      const open = files.get(keyOf(file));
      if (open) runs.fileClosed(open.run);
      files.delete(keyOf(file));
    },
  };
  let reader: NodeLogs | undefined;
  /** A paused node answers when it goes on, and has kept its files open. So a late round is waited for again. */
  let late: Promise<void> | undefined;

  function close(): void {
    reader?.close();
    reader = late = undefined;
    for (const { run } of files.values()) run.isFileOpen = false;
    files.clear();
  }

  async function round(signal: AbortSignal): Promise<void> {
    await late;
    signal.throwIfAborted();
    const current = (reader ??= openNodeLogs(env, node, listener));
    late = current.read(runs.passedOver(node)).catch((error: unknown) => {
      if (reader === current) close();
      throw error;
    });
    await late;
  }

  return {
    covers: (other) => other === node,
    close,
    async read(signal) {
      const ended = runs.on((other) => other === node).filter(({ hasEnded }) => hasEnded);
      const quiet = new AbortController();
      const stop = AbortSignal.any([signal, quiet.signal]);
      const { promise: stopped, reject } = Promise.withResolvers<never>();
      const listening = addAbortListener(stop, () => reject(stop.reason));
      silence = setTimeout(() => quiet.abort(new Error(`no answer in ${formatDuration(silenceLimit)}`)), silenceLimit);
      try {
        await Promise.race([round(stop), stopped]);
      } catch (error) {
        throw new Error(`the node ${node} did not give its logs: ${messageOf(error)}`, { cause: error });
      } finally {
        clearTimeout(silence);
        silence = undefined;
        listening[Symbol.dispose]();
      }
      for (const run of ended) run.isReadOut = true;
    },
  };
}
