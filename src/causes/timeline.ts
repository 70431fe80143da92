import type { Lane, Mark, Timeline } from '../base/cause.ts';
import type { Finding } from '../base/finding.ts';
import type { Recording } from '../recording/recording.ts';
import type { Thing } from '../subjects/trouble.ts';
import { failedTest, testLanes } from './failed-tests.ts';
import { patience, type Settled } from './settle.ts';

/** A lane for each object, with its troubles as bars. */
export function timelineOf(
  { startedAt, endedAt }: Recording,
  things: Thing[],
  troubles: Settled[],
  findings: Finding[],
): Timeline {
  const lanes = new Map<string, Lane>();
  const laneOf = (subject: string, since: number): Lane => {
    const lane = lanes.get(subject) ?? { subject, since: Math.max(since, startedAt), bars: [], marks: [] };
    lanes.set(subject, lane);
    return lane;
  };
  for (const { subject, owner, since, until, deletedAt, marks = [] } of things) {
    const deletion: Mark[] = deletedAt === undefined ? [] : [{ at: deletedAt, kind: 'deletion', text: 'deleted' }];
    const lane = Object.assign(laneOf(subject, since), { owner, until: until === Infinity ? undefined : until });
    lane.marks.push(...marks, ...deletion);
  }
  for (const { subject, since, until, reason, message, evidence } of troubles.filter(isWorthDrawing)) {
    const lane = laneOf(subject, since);
    lane.bars.push({
      since: Math.max(since, startedAt),
      until: Math.max(until, startedAt),
      reason,
      message: `it ${message}`,
      evidence,
    });
    if (evidence[0]?.source === 'audit' && reason !== 'endless-rewrites')
      lane.marks.push({ at: since, kind: 'refusal', text: evidence[0].text });
  }
  return { startedAt, endedAt, lanes: [...testLanes(findings), ...lanes.values()] };
}

/** Every pod is not ready for a moment, and every cluster has its start. */
function isWorthDrawing({ reason, weight, since, until, ending, isTransitional, isNotable }: Settled): boolean {
  if (reason === failedTest) return false;
  if (ending === 'open' || isNotable) return true;
  return weight !== 'cluster' && !((isTransitional ?? weight === 'doubtful') && until - since < patience);
}
