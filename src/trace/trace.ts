import type { Cause } from '../base/cause.ts';
import { counted } from '../base/text.ts';
import type { Lane, Overview, Story, Trace, TracedCause } from '../base/trace.ts';
import type { Answer } from '../causes/explain.ts';
import type { Recording } from '../recording/recording.ts';
import type { Test } from '../suites/test.ts';
import { drawProblems } from './bars.ts';
import { objectLanes } from './lanes.ts';
import { logsWithin } from './logs.ts';
import { objectsWithin } from './objects.ts';
import { quotesOf } from './quotes.ts';
import { room as usualRoom, type Focus, type Room } from './room.ts';
import { runsOf, testLane, type Run } from './runs.ts';
import { storiesWithin } from './stories.ts';

export interface Explained extends Pick<Answer, 'explanation' | 'basis'> {
  recording: Recording;
  tests: Test[];
}

/** The report's data, of a bounded size. Its texts still have to be filtered. */
export function traceOf({ recording, explanation, basis, tests }: Explained, room: Room = usualRoom): Trace {
  const { causes: news, usual = [], ...rest } = explanation;
  const { graph, findings, comparison } = basis;
  const told = [...news, ...usual];
  const failures = [...graph.keys()].flatMap(({ failure }) => failure ?? []);
  const runs = runsOf(tests, findings, failures, told);
  const lanes = new Map([...runs.map(testLane), ...objectLanes(recording)].map((lane) => [lane.key, lane]));
  const places = drawProblems(recording, lanes, graph, told);
  const causes = told.map((cause, index): TracedCause => {
    const own = runs.filter((run) => run.cause === index).map(({ key }) => ({ key, bar: 0 }));
    const { spot = own[0], victims = [] } = places[index] ?? {};
    return {
      ...withoutTests(cause),
      file: cause.file ?? cause.template,
      evidence: quotesOf(recording, cause.evidence),
      ...{ spot, victims, tests: own, isUsual: index >= news.length || undefined },
    };
  });
  for (const lane of lanes.values())
    if (lane.bars.some(({ cause = Infinity }) => cause < news.length)) lane.isClusterOwn = undefined;

  const { stories, ...ofStories } = storiesWithin(recording, runs, room.stories, comparison);
  const focus = focusOf(lanes, causes, runs, stories);
  const kept = lanesWithin([...lanes.values()], room.lanes, focus);
  const keys = new Set(kept.map(({ key }) => key));
  const { objects, ...ofObjects } = objectsWithin(recording, keys, room.objects, focus);
  const { logs, ...ofLogs } = logsWithin(recording, room.logs, focus);
  const overview: Overview = {
    ...rest,
    startedAt: runs.reduce((first, { since }) => Math.min(first, since), recording.startedAt),
    endedAt: runs.reduce((last, { until }) => Math.max(last, until), recording.endedAt),
    causes,
    lanes: kept,
    leftOut: [
      ...(kept.length < lanes.size ? [`${counted(lanes.size - kept.length, 'lane')}, for lack of room.`] : []),
      ...[ofStories, ofObjects, ofLogs].flatMap(({ leftOut }) => leftOut),
    ],
  };
  return { overview, records: { objects, logs, stories } };
}

/** The lanes have the tests, under a key that the filter does not take for a name. */
const withoutTests = (cause: Cause): Cause => ({ ...cause, tests: undefined, failures: undefined });

function focusOf(lanes: Map<string, Lane>, causes: TracedCause[], runs: Run[], stories: Story[]): Focus {
  const failed = runs.filter(({ failure }) => failure);
  const blamed = causes.filter(({ isBlamed }) => isBlamed).slice(0, 10);
  const spots = [
    ...blamed.flatMap(({ spot, victims }) => [spot, ...victims.slice(0, 20).map((each) => each.spot)]),
    ...stories
      .filter((story) => failed.some(({ key }) => key === story.key))
      .flatMap(({ objects, controllers }) => [...objects, ...controllers]),
  ];
  const named = new Set(spots.flatMap((spot) => spot?.key ?? []));
  const owned = [...lanes.values()].flatMap(({ key, owner = '' }) => (named.has(owner) ? key : []));
  return { keys: new Set([...named, ...owned]), spans: failed };
}

/** Of too many, the healthy objects go first, and of those the oldest. */
function lanesWithin(lanes: Lane[], most: number, { keys }: Focus): Lane[] {
  const worth = ({ key, bars, test }: Lane) =>
    keys.has(key) || test?.hasFailed ? 3 : bars.some(({ cause }) => cause !== undefined) ? 2 : Number(bars.length > 0);
  const kept = new Set(lanes.toSorted((a, b) => worth(b) - worth(a) || b.since - a.since).slice(0, most));
  return lanes.filter((lane) => kept.has(lane));
}
