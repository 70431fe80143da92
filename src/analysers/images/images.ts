import { objectsOf } from '../../history/objects.ts';
import type { Pod } from '../../kube/pods.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { blindSpot, type Recording } from '../../recording/recording.ts';
import type { Analyser, Guard } from '../analyser.ts';
import { containersOfPod, distinctRuns, type StartedContainer } from './containers.ts';
import { check, judgeImages } from './verdict.ts';

/** All that the guard takes from the recording. `blind` is why there may have been more. */
export const containersIn = (recording: Recording): { containers: StartedContainer[]; blind?: string } => ({
  containers: objectsOf<Pod>(recording, 'pods').flatMap(({ sightings, first }) =>
    distinctRuns(
      sightings.map(({ state }) => containersOfPod(state)),
      first.by ? undefined : first.at,
    ),
  ),
  blind: blindSpot(recording, { name: sourceOfKind('pods') }),
});

export const imagesGuard: Guard = {
  name: check,
  judge: (recording, { images }) => (images ? judgeImages(containersIn(recording), images) : []),
};

/** Whether containers ran the images that the job loaded and pushed. */
export const images: Analyser = { name: check, guard: imagesGuard };
