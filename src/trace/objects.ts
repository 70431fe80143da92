import { changesBetween, type Fields } from '../base/fields.ts';
import { counted } from '../base/text.ts';
import type { ObjectRecord, Step, Version } from '../base/trace.ts';
import { linesAbout } from '../history/controllers.ts';
import { eventEvidence, eventsAbout } from '../history/events.ts';
import type { Tracked } from '../history/objects.ts';
import type { Recording } from '../recording/recording.ts';
import { keyedObjects } from './keys.ts';
import { podThatLogged } from './quotes.ts';
import { fitting, sharesOf, sizeOf, type Focus } from './room.ts';
import { writersOf } from './writers.ts';

/** The history of each of these objects, as far as there is room. */
export function objectsWithin(
  recording: Recording,
  keys: Pick<ReadonlySet<string>, 'has'>,
  total: number,
  focus: Focus,
): { objects: ObjectRecord[]; leftOut: string[] } {
  const all = [...keyedObjects(recording).values()]
    // A Helm release is no object.
    .filter(({ key, object }) => keys.has(key) && object.resource !== 'releases')
    .map(({ key, object }) => {
      const { whole, steps } = historyOf(recording, object);
      const versions = asPatches(whole, [...whole.keys()]);
      const record: ObjectRecord = { key, resource: object.resource, versions, steps, leftOut: 0 };
      return { record, whole, size: sizeOf(versions) + sizeOf(steps), isInFocus: focus.keys.has(key) };
    });
  const shares = sharesOf(all, total);
  const objects = all.map(({ record, whole, size }, index) =>
    shares[index] === size ? record : thinned(record, whole, shares[index] ?? 0, focus),
  );
  const cut = objects.filter(({ leftOut }) => leftOut > 0);
  const count = cut.reduce((sum, { leftOut }) => sum + leftOut, 0);
  const note = `${count} versions, Events and log lines of ${counted(cut.length, 'object')}, for lack of room. The artifact's journal has them.`;
  return { objects, leftOut: cut.length > 0 ? [note] : [] };
}

function historyOf(recording: Recording, object: Tracked): { whole: Version[]; steps: Step[] } {
  const { versions, deletion } = writersOf(recording, object);
  const whole = object.sightings.map(({ at, state, by }, index) => ({
    ...(versions[index] ?? { at }),
    data: state,
    wasFound: (index === 0 && by !== undefined) || undefined,
  }));
  const always = { since: object.since, until: Infinity };
  const steps = [
    ...(deletion ? [deletion] : []).map(({ at, writer }): Step => {
      return { at, type: 'change', text: writer ? `was removed by ${writer}` : 'was removed' };
    }),
    ...eventsAbout(recording, object, always).map((event): Step => {
      return { at: event.since, type: event.isWarning ? 'warning' : 'event', text: eventEvidence(event).text };
    }),
    // A controller has its last word on an object just after that has gone.
    ...linesAbout(recording, object, { ...always, until: object.until + 1000 }).map(({ line }): Step => {
      return { at: line.at, type: 'log', text: line.text, pod: podThatLogged(recording, line) };
    }),
  ];
  return { whole, steps: steps.sort((a, b) => a.at - b.at) };
}

const asPatches = (whole: Version[], kept: number[]): Version[] =>
  kept.flatMap((index, place) => {
    const previous = kept[place - 1] ?? -1;
    const [version, before] = [whole[index], whole[previous]];
    if (!version) return [];
    const data = before ? changesBetween(before.data as Fields, version.data as Fields) : version.data;
    return { ...version, data, skipped: index - previous - 1 || undefined };
  });

function thinned(record: ObjectRecord, whole: Version[], share: number, focus: Focus): ObjectRecord {
  const within = <Each extends { at: number }>(all: Each[], size: (each: Each) => number, limit: number) => {
    const sizes = all.map(size);
    return fitting(
      all.map(({ at }) => at),
      (index) => sizes[index] ?? 0,
      limit,
      focus,
    );
  };
  const forSteps = Math.max(share / 4, share - sizeOf(record.versions));
  const steps = within(record.steps, sizeOf, forSteps).flatMap((index) => record.steps[index] ?? []);
  const forVersions = share - sizeOf(steps);
  // Whichever version comes first is whole, and a patch over a gap is larger than its own was.
  const patchSize = (each: Version) => (each === record.versions[0] ? 0 : sizeOf(each));
  const last = whole.length - 1;
  let versions = [asPatches(whole, [last])].find((one) => sizeOf(one) <= forVersions) ?? [];
  for (let limit = forVersions - sizeOf(versions); versions.length > 0 && limit > 100; limit *= 0.7) {
    const more = asPatches(whole, [...new Set([...within(record.versions, patchSize, limit), last])]);
    if (sizeOf(more) > forVersions) continue;
    versions = more;
    break;
  }
  const leftOut = whole.length - versions.length + record.steps.length - steps.length;
  return { ...record, versions, steps, leftOut };
}
