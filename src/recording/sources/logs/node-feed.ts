import { messageOf } from '../../../base/errors.ts';
import { unlessAborted } from '../../../base/poll.ts';
import { formatDuration } from '../../../base/time.ts';
import type { Environment } from '../../../base/world.ts';
import { openNodeLogs, type LogFile, type LogFileListener, type NodeLogs } from '../../../docker/node-logs.ts';
import { CriLog } from './cri-log.ts';
import { addLine, passedOver, type Feed, type Run, type Runs } from './runs.ts';

// On a busy machine a round may take long, so it is late only when nothing comes.
const silenceLimit = 5000;

/** Reads the files of a kind node, which costs far less than a request for each container. */
export function nodeFeed(env: Environment, node: string, runs: Runs): Feed {
  const files = new Map<string, { run: Run; log: CriLog }>();
  const keyOf = ({ uid, container, run }: LogFile) => `${uid}/${container}/${run}`;
  const covers = (other: string) => other === node;
  let silence: NodeJS.Timeout | undefined;
  const listener: LogFileListener = {
    opened(file) {
      silence?.refresh();
      const run = runs.ofFile(node, file);
      Object.assign(run, { resumedAt: run.readUntil, isFileOpen: true });
      files.set(keyOf(file), { run, log: new CriLog((at, line) => addLine(run, at, line)) });
    },
    grew(file, bytes, isAfterSkip) {
      silence?.refresh();
      const open = files.get(keyOf(file));
      if (open && isAfterSkip) open.run.unread = passedOver;
      if (isAfterSkip) open?.log.skip();
      open?.log.add(bytes);
    },
    closed(file) {
      const { run } = files.get(keyOf(file)) ?? {};
      // It may only have been rotated. But no status will tell the end of a run that the pod has left behind.
      if (run) Object.assign(run, { isFileOpen: false, hasEnded: run.hasEnded || runs.runsSince(run) > 0 });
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
    await (late = current.read(runs.unwanted(node)).catch((error: unknown) => {
      if (reader === current) close();
      throw error;
    }));
  }

  async function read(signal: AbortSignal): Promise<void> {
    const ended = runs.on(covers).filter(({ hasEnded }) => hasEnded);
    const quiet = new AbortController();
    const stop = AbortSignal.any([signal, quiet.signal]);
    silence = setTimeout(() => quiet.abort(new Error(`no answer in ${formatDuration(silenceLimit)}`)), silenceLimit);
    try {
      await unlessAborted(round(stop), stop);
    } catch (error) {
      throw new Error(`the node ${node} did not give its logs: ${messageOf(error)}`, { cause: error });
    } finally {
      clearTimeout(silence);
      silence = undefined;
    }
    for (const run of ended) run.isReadOut = true;
  }

  return { covers, close, read };
}
