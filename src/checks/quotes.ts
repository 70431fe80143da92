import { wording, type Evidence, type Wording } from '../base/finding.ts';
import { firstLine } from '../base/text.ts';
import { mapTexts } from '../credentials/plain-data.ts';
import { ClusterFilter, timeToLearn } from '../recording/cluster-filter.ts';
import type { Step } from './step.ts';

const lineEnds = { start: 300, end: 150 };

/** What a step that did not pass may say. Below the cause's first line stands what a pod, a command or a server said. */
export async function quoted(step: Step, title: string, cause: string, evidence: Evidence[]): Promise<Wording> {
  const within = timeToLearn(step.cancel);
  const { data, incomplete } = await new ClusterFilter(step.mask, step.target).apply({ cause, evidence }, within);
  // Filtering comes first: half a secret would not be found.
  const shown = mapTexts(data, (text) => text.split('\n').map(clipped).join('\n'));
  if (incomplete && (evidence.length > 0 || cause.includes('\n'))) {
    const advice = [`What was seen is not quoted, since it may hold a credential: ${clipped(incomplete)}.`];
    return { message: `${title}: ${firstLine(shown.cause)}`, evidence: [], advice };
  }
  const { message, evidence: detail = [] } = wording(`${title}: ${shown.cause}`);
  return { message, evidence: [...detail, ...shown.evidence] };
}

// The server puts the cause of an error after a copy of the whole object.
const clipped = (line: string): string =>
  line.length > lineEnds.start + lineEnds.end
    ? `${line.slice(0, lineEnds.start)} … ${line.slice(-lineEnds.end)}`
    : line;
