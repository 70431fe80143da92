import type { Finding, Moment } from '../../base/finding.ts';
import { clockTime } from '../../base/time.ts';
import { containerFault, type ContainerFault, type ContainerState } from '../../kube/pod-health.ts';
import { livesOf } from '../../recording/lives.ts';
import { entriesOf, type Recording } from '../../recording/recording.ts';
import { thingOf } from '../facts.ts';
import { pods } from './pod-source.ts';

/** One container of one pod, over its whole life. */
interface Run {
  workload: string;
  pod: string;
  last: ContainerState;
  healthyAt?: number;
  /** When its pod was told to stop. */
  endedAt?: number;
  trouble?: Trouble;
}

interface Trouble extends ContainerFault {
  at: number;
  /** When it was last seen. */
  lastAt: number;
}

const troubleWords = { pull: 'could not pull its image', memory: 'was OOM-killed', crash: 'crashed repeatedly' };

// A container with no readiness probe is ready between any two crashes.
const outlastMargin = 2000;

/** One finding for each container of a workload that was in trouble, however many pods it had. */
export function containerFindings(recording: Recording): Omit<Finding, 'check'>[] {
  const groups = Map.groupBy(runsOf(recording), ({ workload, last }) => `${workload}/${last.name}`);
  return [...groups.values()].flatMap((runs) => judgeContainer(runs, recording.endedAt) ?? []);
}

function runsOf(recording: Recording): Run[] {
  const byPod = new Map<string, Map<string, Run>>();
  // A test may label a pod only after it has broken it.
  const expected = new Set(livesOf(recording, pods).flatMap((life) => (thingOf(life).expected ? life.uid : [])));
  for (const entry of entriesOf(recording, pods)) {
    if (entry.type !== 'seen' && entry.type !== 'gone') continue;
    const { at, key } = entry;
    if (expected.has(key)) continue;
    const runs = byPod.get(key) ?? new Map<string, Run>();
    byPod.set(key, runs);
    // How a container ends when its pod is deleted says nothing about its health.
    if (entry.type === 'gone' || entry.data.deleting) {
      for (const run of runs.values()) run.endedAt ??= at;
      continue;
    }
    for (const state of entry.data.containers) {
      const run = runs.get(state.name) ?? { workload: entry.data.workload, pod: entry.data.name, last: state };
      runs.set(state.name, advance(run, state, at));
    }
  }
  return [...byPod.values()].flatMap((runs) => [...runs.values()]);
}

function advance(run: Run, state: ContainerState, at: number): Run {
  const found = containerFault(state);
  const trouble = found ? { ...found, at: run.trouble?.at ?? at, lastAt: at } : run.trouble;
  return { ...run, last: state, healthyAt: state.healthy ? (run.healthyAt ?? at) : undefined, trouble };
}

function judgeContainer(runs: Run[], now: number): Omit<Finding, 'check'> | undefined {
  const troubled = runs.flatMap(({ trouble, ...run }) => (trouble ? { ...run, trouble } : []));
  const healthy = runs.filter((run) => isSteady(run, now));
  const lastHealthyAt = healthy.reduce((latest, { healthyAt = 0 }) => Math.max(latest, healthyAt), 0);
  // A pod that is gone, or will not run again, has recovered if another of its workload became healthy after it.
  const lasting = troubled.filter((run) => !isSteady(run, now) && !(isOver(run) && lastHealthyAt >= run.trouble.at));
  const run = lasting[0] ?? troubled[0];
  if (!run) return undefined;

  const { trouble, endedAt } = run;
  const what = `container ${run.last.name} ${troubleWords[trouble.kind]}`;
  const timeline: Moment[] = [{ at: trouble.at, what, bad: true }];
  if (lasting.length === 0) timeline.push({ at: Math.max(lastHealthyAt, trouble.lastAt), what: 'recovered' });
  else if (endedAt) timeline.push({ at: endedAt, what: 'deleted' });
  const end = lasting.length === 0 ? 'recovered' : endedAt ? 'was deleted before it recovered' : 'has not recovered';
  const others = troubled.length > 1 ? ` (one of ${troubled.length})` : '';
  return {
    subject: run.workload,
    outcome: lasting.length === 0 ? 'pass' : 'warn',
    message: `${what} at ${clockTime(trouble.at)}, and ${end}`,
    evidence: [{ source: 'status', at: trouble.at, text: `Pod ${run.pod}${others}: ${trouble.evidence}` }],
    timeline,
  };
}

const isOver = ({ endedAt, last }: Run): boolean =>
  endedAt !== undefined || (last.exit !== undefined && !last.waiting && !last.runningSince && last.restarts === 0);

/** Healthy, and up for longer than the run that failed. */
function isSteady({ last, endedAt }: Run, now: number): boolean {
  return last.healthy && (!last.exit || hasOutlasted(last, endedAt ?? now, outlastMargin));
}

/** Whether the present run, if there is one, is longer than the one before it by the margin. */
function hasOutlasted({ exit, runningSince }: ContainerState, now: number, margin: number): boolean {
  // Running out of memory can take any time, and a long run was no crash loop.
  return !runningSince || now - Date.parse(runningSince) > Math.min(exit?.ranFor ?? 0, 30_000) + margin;
}
