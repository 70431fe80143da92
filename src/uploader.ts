// Uploads an artifact: the request comes as JSON on stdin, and the answer leaves as the last line of stdout.
// It is a program of its own because the library cannot be cancelled, and prints workflow commands and signed URLs.
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import artifacts from '@actions/artifact';
import { messageOf } from './base/errors.ts';
import type { UploadAnswer, UploadRequest } from './github/artifact.ts';

const { name, folder, files, skipArchive } = (await json(process.stdin)) as UploadRequest;
const paths = files.map((file) => join(folder, file));
const answer: UploadAnswer = await artifacts.uploadArtifact(name, paths, folder, { skipArchive }).then(
  ({ id }) => ({ id }),
  (error: unknown) => ({ error: messageOf(error) }),
);
// After a failure, the library's timers would keep the process for minutes.
process.stdout.write(`\n${JSON.stringify(answer)}`, () => process.exit());
