import { perRecording, type Recording } from '../recording/recording.ts';
import type { Failure } from './failure.ts';
import { describeLook, endedWithChange, looksOf, refsUnder, type Look } from './looks.ts';

const shortest = { wait: 4000, certainWait: 20_000 };

/** The job read or watched something again and again, it did not change, and the job stopped looking. */
const givenUp = perRecording((recording): Look[] =>
  looksOf(recording).filter((look) => {
    const { since, until, count, request } = look;
    const isRepeated =
      request.verb === 'watch' ? Boolean(request.name) || request.by.program === 'kubectl' : count >= 3;
    return until - since >= shortest.wait && isRepeated && !endedWithChange(recording, look);
  }),
);

/** A test that checks that nothing changes looks the same, but rarely for long. So a short one counts only as the last. */
export const givenUpWaits = (recording: Recording): Failure[] =>
  givenUp(recording)
    .filter((look, index, all) => index === all.length - 1 || look.until - look.since >= shortest.certainWait)
    .map((look) => ({
      name: describeLook(recording, look),
      sort: 'wait',
      since: look.since,
      until: look.until,
      objects: refsUnder(recording, look),
    }));

const satisfied = perRecording((recording) =>
  Map.groupBy(
    looksOf(recording).flatMap((look) =>
      look.request.name ? refsUnder(recording, look).map(({ uid }) => ({ uid, look })) : [],
    ),
    ({ uid }) => uid,
  ),
);

/** The job looked at the object until this began, and no longer: it is what a negative test was waiting for. */
export function wasAwaited(recording: Recording, uid: string, since: number): boolean {
  const look = satisfied(recording)
    .get(uid)
    ?.find(({ look }) => look.until >= since)?.look;
  return look !== undefined && look.count > 1 && look.since < since + 1000 && endedWithChange(recording, look);
}
