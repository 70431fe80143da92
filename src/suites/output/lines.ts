import { StringDecoder } from 'node:string_decoder';
import { longestLine, wholeWords } from '../text.ts';

/** Splits a stream into lines, and holds only the start of a long one. */
export function lineSplitter(onLine: (line: string) => void): { add(chunk: Buffer): void; end(): void } {
  const decoder = new StringDecoder();
  let open = '';
  const extend = (text: string) => {
    if (open.length <= longestLine) open += text;
  };
  const close = () => {
    onLine(wholeWords(open, longestLine));
    open = '';
  };
  return {
    add(chunk) {
      for (const [index, part] of decoder.write(chunk).split('\n').entries()) {
        if (index > 0) close();
        extend(part);
      }
    },
    end() {
      if (open) close();
    },
  };
}
