import { PassThrough, pipeline, type Readable } from 'node:stream';
import { pack, type Header } from 'tar-stream';

/** An archive that is written while a node reads it. Once the node has gone, what is written is dropped. */
export interface Feed {
  stream: Readable;
  /** Each write waits until the node has room for more. */
  open(header: Header): { write(chunk: Buffer): Promise<unknown> | undefined; end(): void };
  finish(documents: Map<string, string>): void;
  close(): void;
}

export function startFeed(): Feed {
  const tar = pack();
  const stream = new PassThrough();
  let isClosed = false;
  let wake: (value?: unknown) => void = () => undefined;
  // Why the node has gone is for its import to say.
  pipeline(tar, stream, () => undefined);
  stream.on('close', () => {
    isClosed = true;
    wake();
  });
  const isOpen = () => !isClosed && !stream.destroyed;
  return {
    stream,
    open(header) {
      const entry = isOpen() ? tar.entry({ ...header }) : undefined;
      entry?.on('error', () => undefined).on('drain', () => wake());
      return {
        write: (chunk) => (!isOpen() || entry?.write(chunk) ? undefined : new Promise((resolve) => (wake = resolve))),
        end: () => void entry?.end(null),
      };
    },
    finish(documents) {
      if (!isOpen()) return;
      for (const [name, text] of documents) tar.entry({ name }, text).on('error', () => undefined);
      tar.finalize();
    },
    close: () => void stream.destroy(),
  };
}
