import { readRecording } from '../../../__tests__/support/flux-traces.ts';

export const eventsPerRelease = 40;

const { spec, steps } = readRecording('clean-install');
const upgrade = (index: number) => ({
  event: {
    type: 'Normal',
    reason: 'UpgradeSucceeded',
    message: `Helm upgrade succeeded for release load/release.v${index + 2} with chart demo@1.0.${index}`,
  },
});

/** The status writes of a real install, and then an Event for each of many upgrades. */
export const busyRelease = {
  spec,
  steps: [
    ...steps.filter((step) => 'status' in step),
    ...Array.from({ length: eventsPerRelease }, (_, index) => upgrade(index)),
  ],
};
