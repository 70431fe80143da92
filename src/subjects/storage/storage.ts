import { listed } from '../../base/text.ts';
import { livesOf, statesOf } from '../../recording/lives.ts';
import { blindSpot, type Recording } from '../../recording/recording.ts';
import { eventEvidence, eventsAbout } from '../events/event-index.ts';
import { episodesOf, thingsOf, type Episode } from '../facts.ts';
import type { Subject } from '../subject.ts';
import { overlap, shortSubject, type Implied, type Trouble } from '../trouble.ts';
import { claims, storageClasses, volumes, type StorageState } from './storage-source.ts';

type Unbound = Episode<StorageState, true>;

/** Claims that are not bound. One whose class binds it when a pod comes is a trouble only if that pod is in trouble. */
export const storage: Subject = {
  sources: [claims, volumes, storageClasses],
  things: (recording) => thingsOf(recording, claims),
  troubles: (recording) =>
    unbound(recording)
      .filter((claim) => !classOf(recording, claim)?.waitsForPod)
      .map((claim) => ({
        ...whyUnbound(recording, claim),
        since: claim.since,
        until: claim.until,
        weight: 'blocking',
      })),
  dependencies: (recording, trouble: Trouble) =>
    trouble.reason !== 'unschedulable'
      ? []
      : unbound(recording)
          .filter((claim) => trouble.needs?.includes(claim.state.subject) && overlap(claim, trouble))
          .filter((claim) => classOf(recording, claim)?.waitsForPod)
          .map((claim) => ({ ...whyUnbound(recording, claim), since: claim.since, until: claim.until })),
};

const unbound = (recording: Recording): Unbound[] =>
  livesOf(recording, claims).flatMap((life) => episodesOf(life, ({ phase }) => phase !== 'Bound'));

const classOf = (recording: Recording, { state }: Pick<Unbound, 'state'>) =>
  livesOf(recording, storageClasses).findLast(({ last }) => last.state.name === state.storageClass)?.last.state;

function whyUnbound(recording: Recording, claim: Unbound): Implied {
  const { subject, storageClass: name, size, phase } = claim.state;
  const events = eventsAbout(recording, claim.state, claim).filter(({ reason }) => !reason.startsWith('WaitFor'));
  const event = events.findLast(({ isWarning }) => isWarning) ?? events.at(-1);
  const said = (why: string) => ({
    subject,
    reason: 'unbound-claim',
    message: `cannot be bound: ${why}`,
    evidence: event
      ? [eventEvidence(event)]
      : [{ source: 'status' as const, at: claim.since, text: `its phase is ${phase}` }],
    clues: event && [{ text: event.message }],
  });
  const storageClass = classOf(recording, claim);
  const candidates = statesOf(recording, volumes, claim.until).filter(
    (volume) => (volume.storageClass ?? '') === (name ?? ''),
  );
  const offers = listed(
    candidates.map((each) => `${shortSubject(each.subject)} is ${each.size}, ${each.phase}`),
    2,
  );
  if (
    name &&
    !storageClass &&
    candidates.length === 0 &&
    !blindSpot({ ...recording, flaw: undefined }, storageClasses)
  ) {
    const known = statesOf(recording, storageClasses).map((each) => each.name);
    return {
      ...said(`storage class "${name}" does not exist`),
      remedy:
        known.length > 0 ? `leave out storageClassName, or use one that the cluster has: ${listed(known)}.` : undefined,
      field: { key: 'storageClassName', value: name },
    };
  }
  const isStatic = !storageClass || storageClass.provisioner === 'kubernetes.io/no-provisioner';
  if (!isStatic || event?.reason === 'VolumeMismatch')
    return {
      ...said(event?.message ?? `${storageClass?.provisioner} has not provisioned a volume`),
      isTransitional: true,
    };
  const source = name ? `storage class "${name}" provisions none` : 'it has no storage class to provision one';
  return {
    ...said(`no persistent volume matches its request for ${size}, and ${source}${offers && ` (${offers})`}`),
    isTransitional: true,
  };
}
