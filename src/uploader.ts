// Uploads an artifact: the request comes as JSON on stdin, and the answer leaves as JSON on stdout.
// It is a program of its own because the library cannot be cancelled, and prints workflow commands and signed URLs.
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import artifacts from '@actions/artifact';
import { messageOf } from './base/errors.ts';
import { formatDuration } from './base/time.ts';
import type { TimedRequest, UploadAnswer } from './github/artifact.ts';

const { name, folder, files, skipArchive, within } = (await json(process.stdin)) as TimedRequest;

// The library retries for longer than a post step has, and until then only its log says why.
let lastFailure = '';
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => {
  lastFailure = /^Attempt .*?( failed with error: .*)\. Retrying/s.exec(String(text))?.[1] ?? lastFailure;
  return true;
};

const timeToAnswer = 1500;
const late = sleep(Math.max(within - timeToAnswer - performance.now(), 1)).then(() => {
  throw new Error(`not finished after ${formatDuration(within)}${lastFailure && `; an attempt${lastFailure}`}`);
});
const paths = files.map((file) => join(folder, file));
const answer: UploadAnswer = await Promise.race([
  artifacts.uploadArtifact(name, paths, folder, { skipArchive }),
  late,
]).then(
  ({ id }) => ({ id }),
  (error: unknown) => ({ error: messageOf(error) }),
);
// After a failure, the library's timers would keep the process for minutes.
write(JSON.stringify(answer), () => process.exit());
