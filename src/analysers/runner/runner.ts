import { counted, gigabytes, megabytes } from '../../base/text.ts';
import { formatDuration } from '../../base/time.ts';
import { absent } from '../../history/objects.ts';
import { lastOf, runsOf } from '../../history/spans.ts';
import { addedTo, perRecording } from '../../recording/recording.ts';
import type { RunnerSample } from '../../recording/sources/runner.ts';
import type { Analyser } from '../analyser.ts';
import { problemAbout, statusEvidence, wordsOf, type Link } from '../problem.ts';

interface Shortage {
  of: string;
  /** What the sample shows, if it shows this. */
  shown: (sample: RunnerSample) => string | false;
  /** In milliseconds. Anything shorter is how a CI machine works. */
  lasts: number;
  /** The reason or the words of a problem that follows from it. */
  symptom: RegExp;
  remedy: string;
}

const left = ({ free, all }: RunnerSample['disk']) => `only ${megabytes(free)} of ${gigabytes(all)} were free`;
const waited = (share = 0) => `tasks waited for it ${Math.round(share)}% of the time`;

// A probe that times out may as well be of a program that hangs, so only the cluster's own parts are witnesses.
const stall = /^(api-server-(stalled|down)|node-not-ready)\n/;
const larger = 'run less at once, use fewer nodes, or take a larger runner.';

const shortages: Shortage[] = [
  {
    of: 'processor',
    shown: ({ cores, load, pressure: { cpu = 100 } }) =>
      cpu >= 95 && load >= 3 * cores && `the load was ${Math.round(load)} on ${counted(cores, 'core')}`,
    lasts: 30_000,
    symptom: new RegExp(`${stall.source}|^slow-start\\nis still starting`),
    remedy: larger,
  },
  {
    of: 'memory',
    shown: ({ memory }) => memory.free < 0.03 * memory.all && left(memory),
    lasts: 0,
    symptom: new RegExp(`${stall.source}|no memory limit|exit code 137|MemoryPressure|[Cc]annot allocate memory`),
    remedy: larger,
  },
  {
    of: 'disk',
    shown: ({ disk }) => disk.free < 500e6 && left(disk),
    lasts: 0,
    symptom: /no space left|ENOSPC|DiskPressure|^api-server-/i,
    remedy: 'free some space before the cluster starts, as with "docker system prune", or load fewer images.',
  },
  {
    of: 'disk',
    shown: ({ pressure: { io = 0 } }) => io >= 80 && waited(io),
    lasts: 15_000,
    symptom: stall,
    remedy: larger,
  },
];

/** A sample stands for the time up to those beside it. */
const margin = 5000;

const starvations = perRecording((recording) => {
  const samples = addedTo<RunnerSample>(recording, { name: 'runner' });
  return shortages.flatMap(({ of, shown, lasts, symptom, remedy }) =>
    runsOf(samples, (a, b) => !shown(a.data) === !shown(b.data)).flatMap((run, index, all) => {
      const { at, data } = lastOf(run);
      const since = run[0].at;
      const text = shown(data);
      if (!text || at - since < lasts) return [];
      const message = `was exhausted${at > since ? ` for ${formatDuration(at - since)}` : ''}: ${text}`;
      const span = { since: since - margin, until: all[index + 1] ? at + margin : Infinity };
      const about = problemAbout(absent(`runner/${of}`), span, 'runner-starved');
      return { symptom, cause: { ...about, message, remedy, evidence: [statusEvidence(text, at)] } };
    }),
  );
});

/** The machine that the nodes share with the job. It is blamed only for what shows the lack. */
export const runner: Analyser = {
  name: "the runner's load",
  problems: (recording) => starvations(recording).map(({ cause }) => cause),
  links: (recording, problem) =>
    starvations(recording).flatMap(({ cause, symptom }): Link | [] =>
      symptom.test(`${problem.reason}\n${wordsOf(problem)}`) ? { type: 'runner', cause } : [],
    ),
};
