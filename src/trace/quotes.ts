import type { Evidence } from '../base/finding.ts';
import { oneLine } from '../base/text.ts';
import type { Quote } from '../base/trace.ts';
import { runLogs } from '../history/logs/logs.ts';
import { perRecording, type Recording } from '../recording/recording.ts';
import { keyedObjects } from './keys.ts';

const linesByTime = perRecording((recording) => {
  const lines = runLogs(recording).flatMap(({ uid, tail, lastWords, errors, named = [] }) =>
    [...tail, ...(lastWords ? [lastWords] : []), ...errors, ...named].map((line) => ({ uid, line })),
  );
  return Map.groupBy(lines, ({ line }) => line.at);
});

/** The pod that has logged a line, which the text may have cut or added to. */
export function podThatLogged(recording: Recording, { at = 0, text }: Evidence): Quote['pod'] {
  const found = linesByTime(recording)
    .get(at)
    ?.find(({ line }) =>
      text.includes(
        line.text
          .slice(0, 30)
          .split(/\s\s|[\t\n]/, 1)
          .join(),
      ),
    );
  const pod = found && keyedObjects(recording).get(found.uid);
  return pod && { key: pod.key, name: pod.object.name };
}

/** In the order of time, and each log line with its pod. */
export const quotesOf = (recording: Recording, evidence: Evidence[]): Quote[] =>
  evidence
    .map((each) => ({
      ...each,
      text: oneLine(each.text, 1000),
      pod: each.source === 'log' ? podThatLogged(recording, each) : undefined,
    }))
    .sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
