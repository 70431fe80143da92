import type { Finding } from '../../base/finding.ts';
import { clockTime } from '../clock-time.ts';
import { settlingTime } from '../guard.ts';
import { conditionOf, isReady, predatesRecording, type Release } from './releases.ts';
import { teardownWords, type Story } from './story.ts';
import type { Teardown } from './teardowns.ts';

export type Verdict = Pick<Finding, 'outcome' | 'message'>;

export interface Circumstances {
  needsStrategy: boolean;
  /** Why the recording may not be all that happened. */
  blindSpot?: string;
  /** When the recording ends. */
  now: number;
}

type Row = (story: Story, circumstances: Circumstances) => Verdict | undefined;

const listedEvidence = 5;

/** The outcome for a selected release: that of the first row that fits. */
export function verdictOn(story: Story, circumstances: Circumstances): Verdict {
  const rows: Row[] = [lacksStrategy, unexplainedTeardown, unreadable, hollow, explainedTeardown, setback, idle];
  for (const row of rows) {
    const verdict = row(story, circumstances);
    if (verdict) return verdict;
  }
  return undisturbed(story);
}

/** Since when the release has been Ready with no history, if it is so now. */
export function hollowSince({ lives }: Release): number | undefined {
  const life = lives.at(-1);
  if (!life || life.gone) return undefined;
  const before = life.sightings.findLastIndex(
    ({ state }) => !isReady(state) || state.history.length > 0 || state.deleting,
  );
  return life.sightings[before + 1]?.at;
}

const lacksStrategy: Row = ({ last: { state } }, { needsStrategy }) => {
  if (!needsStrategy || state.installStrategy || state.malformed) return undefined;
  const remedy = 'Set spec.install.strategy.name; with RetryOnFailure, a failed install is not uninstalled.';
  return { outcome: 'fail', message: `declares no install strategy, though one is required\n${remedy}` };
};

const unexplainedTeardown: Row = (story) => {
  const teardown = story.teardowns.find(({ neverRemovesItself }) => neverRemovesItself);
  const why = 'Its install strategy is RetryOnFailure, so it should never be removed.';
  return teardown && { outcome: 'fail', message: [...tornDown(story, teardown), why].join('\n') };
};

const unreadable: Row = ({ last, gaps: [gap], teardowns: [teardown] }, { blindSpot }) => {
  const problem = blindSpot ?? last.state.malformed;
  const seen = teardown ? `\nIt was ${teardownWords[teardown.cause]} at ${clockTime(teardown.at)}.` : '';
  if (problem) return { outcome: 'unknown', message: `could not be read: ${problem}${seen}` };
  if (!gap) return undefined;
  const headline = `changed during a gap in the watch, from ${clockTime(gap.since)} to ${clockTime(gap.until)}`;
  return { outcome: 'unknown', message: `${headline}, which could hide a teardown\nThe cause: ${gap.reason}${seen}` };
};

// The controller writes conditions before history, so a healthy release is Ready without any for a moment.
const hollow: Row = (story, { now }) => {
  const since = hollowSince(story);
  if (since === undefined || now - since < settlingTime) return undefined;
  const evidence = `Its status has been so since ${clockTime(since)}, so nothing shows that a release was installed.`;
  return { outcome: 'fail', message: `is Ready with no history, on a second read too\n${evidence}` };
};

const explainedTeardown: Row = (story) => {
  const [teardown] = story.teardowns;
  return teardown && { outcome: 'warn', message: tornDown(story, teardown).join('\n') };
};

const setback: Row = (story) => {
  const [first, ...later] = story.actions.filter(({ bad }) => bad);
  if (!first) return undefined;
  const lines = [
    `${first.what} at ${clockTime(first.at)}; ${presentState(story)}`,
    `Evidence: ${first.evidence}.`,
    ...later.slice(0, listedEvidence).map(({ what, at }) => `Then ${what} at ${clockTime(at)}.`),
  ];
  return { outcome: 'warn', message: lines.join('\n') };
};

const idle: Row = (story) => {
  if (story.last.state.suspended) return { outcome: 'skipped', message: 'is suspended, so its status says nothing' };
  if (story.lives.some(({ sightings }) => sightings.some(({ state }) => state.history.length > 0))) return undefined;
  return { outcome: 'skipped', message: `has completed no action; ${presentState(story)}` };
};

function undisturbed(story: Story): Verdict {
  const extent = story.lives.some(predatesRecording)
    ? '\nIt is older than the recording, so it was partly observed: only Events and counters tell of the time before.'
    : '';
  return { outcome: 'pass', message: `was not torn down; ${presentState(story)}${extent}` };
}

function tornDown(story: Story, { at, cause, evidence }: Teardown): string[] {
  const { length } = story.teardowns;
  const failure = story.actions.findLast((action) => action.bad && action.at <= at);
  return [
    `was torn down at ${clockTime(at)}: ${teardownWords[cause]}`,
    `Evidence: ${evidence.slice(0, listedEvidence).join('; ')}.`,
    ...(failure && cause === 'remediation' ? [`Before that, ${failure.what} at ${clockTime(failure.at)}.`] : []),
    `It was torn down ${length === 1 ? 'once' : `${length} times`}; ${presentState(story)}.`,
  ];
}

function presentState({ lives, last: { state } }: Story): string {
  const gone = lives.at(-1)?.gone;
  if (gone) return `it was deleted at ${clockTime(gone.at)}`;
  if (state.deleting) return 'it is being deleted';
  if (isReady(state)) return 'it is Ready now';
  const reason = conditionOf(state, 'Ready')?.reason;
  return reason ? `it is not Ready now (${reason})` : 'it has no Ready condition';
}
