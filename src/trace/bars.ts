import { linkTypes } from '../analysers/link-types.ts';
import { publishedReason, traitsOf } from '../analysers/reasons.ts';
import { workloadEpisodes } from '../analysers/workloads/pod-episodes.ts';
import { diagnose } from '../analysers/workloads/pod-problems.ts';
import type { Cause } from '../base/cause.ts';
import { oneLine } from '../base/text.ts';
import type { Bar, Lane, Spot, TracedCause } from '../base/trace.ts';
import type { Graph } from '../causes/links.ts';
import { patience, type Settled } from '../causes/settle.ts';
import { overlap } from '../history/spans.ts';
import type { Recording } from '../recording/recording.ts';
import { keyOf } from './keys.ts';
import { quotesOf } from './quotes.ts';

/** Draws the problems on the lanes, adds a lane for each object that was missing, and says where each cause and victim is. */
export function drawProblems(
  recording: Recording,
  lanes: Map<string, Lane>,
  graph: Graph,
  causes: Cause[],
): Pick<TracedCause, 'spot' | 'victims'>[] {
  // A test has a lane of its own.
  const problems = [...graph.keys()].filter(
    ({ failure, reason }) => !failure && reason !== 'test-failed' && reason !== 'out-of-time',
  );
  const drawn = new Map<Settled, { spot: Spot; bar: Bar }>();
  function draw(problem: Settled) {
    const { object, since, until, reason } = problem;
    const key = keyOf(recording, object, since);
    const lane: Lane = lanes.get(key) ?? { key, subject: object.subject, since, isAbsent: true, bars: [], marks: [] };
    const bar: Bar = {
      ...{ since, until, type: 'other', reason: publishedReason(problem) },
      message: sentence(problem.message),
      evidence: quotesOf(recording, problem.evidence),
    };
    const [first] = bar.evidence;
    if (first && /^(forbidden|request-)/.test(reason))
      lane.marks.push({ at: since, kind: 'refusal', text: first.text });
    const result = { spot: { key, bar: lane.bars.push(bar) - 1 }, bar };
    lanes.set(key, lane);
    drawn.set(problem, result);
    return result;
  }

  const byStart = Map.groupBy(problems, ({ object, since }) => `${object.subject} ${since}`);
  /** A bar says what the cause says of it, in the same words. Of two causes, the likelier has it. */
  function claim(told: { subject: string; since?: number; message: string }, claims: Partial<Bar>): Spot | undefined {
    const alike = byStart.get(`${told.subject} ${told.since}`) ?? [];
    const isTold = (text?: string) => text !== undefined && told.message.includes(oneLine(text, 150).slice(0, -1));
    const problem =
      alike.find(({ message }) => isTold(message)) ?? alike.find(({ brief }) => isTold(brief)) ?? alike[0];
    if (!problem) return undefined;
    const { spot, bar } = drawn.get(problem) ?? draw(problem);
    if (bar.cause === undefined) Object.assign(bar, claims);
    return spot;
  }
  const places = causes.map((told, cause) => ({
    spot: claim(told, { cause, type: told.isBlamed ? 'cause' : 'other' }),
    victims: told.victims.map((victim) => ({
      ...victim,
      spot: claim(victim, { cause, type: 'victim', message: sentence(victim.message) }),
    })),
  }));
  for (const problem of problems) if (!drawn.has(problem) && isWorthDrawing(problem)) draw(problem);
  for (const [problem, { bar }] of drawn)
    for (const { cause, type } of bar.type === 'victim' ? (graph.get(problem) ?? []) : []) {
      const nearer = drawn.get(cause);
      if (nearer && nearer.bar.cause === bar.cause) bar.via ??= { ...nearer.spot, link: linkTypes[type].sentence };
    }
  drawPods(recording, lanes, drawn);
  return places;
}

const sentence = (message: string): string => oneLine(`it ${message}`, 1000);

/** Every pod is not ready for a moment. */
function isWorthDrawing(problem: Settled): boolean {
  const { impact, isTransitional, isNews } = traitsOf(problem);
  if (problem.ending === 'open' || isNews) return true;
  return (
    !problem.reason.endsWith(':at-start') &&
    !((isTransitional ?? impact === 'doubtful') && problem.until - problem.since < patience)
  );
}

/** A pod's problems are told of its workload. Each pod shows its own share of them. */
function drawPods(recording: Recording, lanes: Map<string, Lane>, drawn: Map<Settled, { bar: Bar }>): void {
  const byObject = Map.groupBy(drawn, ([{ object }]) => object.uid);
  for (const episode of workloadEpisodes(recording).flat()) {
    const { ref, workload } = episode.pod;
    const meanwhile = byObject.get(workload.uid)?.filter(([problem]) => overlap(problem, episode)) ?? [];
    if (workload.uid === ref.uid || meanwhile.length === 0) continue;
    const own = diagnose(recording, episode);
    const [problem, whole] = meanwhile.find(([{ reason }]) => reason === own.reason) ?? [];
    if (!problem || !whole) continue;
    lanes.get(keyOf(recording, ref, episode.since))?.bars.push({
      ...whole.bar,
      since: episode.since,
      until: Math.max(episode.since, Math.min(episode.until, problem.until)),
      message: sentence((whole.bar.type === 'victim' && own.brief) || own.message),
      evidence: quotesOf(recording, own.evidence),
    });
  }
}
