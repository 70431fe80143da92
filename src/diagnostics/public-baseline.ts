import { shortened } from '../base/text.ts';
import type { World } from '../base/world.ts';
import {
  baselineLimit,
  longestText,
  mapBaselineNames,
  mapBaselineTexts,
  parseBaseline,
  type Baseline,
} from '../baseline/baseline.ts';
import { withOnlyPublicWords } from '../recording/cluster-filter.ts';
import { journalPath, readJournal } from '../recording/journal.ts';
import type { Session } from '../session/session.ts';
import { greenBaseline, whatFailed } from './find-causes.ts';
import { unfilteredTests } from './stored-tests.ts';

/** As JSON. `request` is the one that the recorder has answered. Rejects with the reason why there is none. */
export async function baselineToSave(world: World, session: Session, request: string): Promise<string> {
  const { folder } = session;
  const [recording, { tests }] = await Promise.all([
    readJournal(journalPath(folder), { request }),
    unfilteredTests(world, session),
  ]);
  const obstacle = recording.flaw ?? whatFailed(folder, tests);
  if (obstacle) throw new Error(obstacle);

  const commit = /^(?:[\da-f]{40}|[\da-f]{64})$/.exec(world.env.GITHUB_SHA ?? '')?.[0];
  const json = JSON.stringify(await publicBaseline(world, session, greenBaseline(recording, tests, commit)));
  if (Buffer.byteLength(json) > baselineLimit) throw new Error('it is too large');
  // One that cannot be read would stand before an older one that can.
  parseBaseline(json);
  return json;
}

/** A fork can restore what the default branch has saved. */
export async function publicBaseline(world: World, session: Session, whole: Baseline): Promise<Baseline> {
  const texts = await withOnlyPublicWords(world, session, whole, { map: mapBaselineTexts, onlyPublic: 'texts' });
  const shown = await withOnlyPublicWords(world, session, texts, { map: mapBaselineNames, onlyPublic: 'names' });
  return mapBaselineTexts(shown, (text) => shortened(text, longestText));
}
