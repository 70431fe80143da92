import type {
  V1Deployment,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1StorageClass,
} from '@kubernetes/client-node';
import { listed } from '../../base/text.ts';
import { eventEvidence, eventsAbout } from '../../history/events.ts';
import { releaseOf } from '../../history/lineage.ts';
import { episodesOf, namesakes, objectsOf, versionAt, type Episode } from '../../history/objects.ts';
import { claimsOf, distinct, podsHolding, podsIn, seenControllers, selectedNode } from '../../history/pods.ts';
import { skew } from '../../history/spans.ts';
import type { Raw } from '../../kube/objects.ts';
import { sourceOfKind } from '../../recording/entry.ts';
import { indexed, perRecording, whyUnread, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { linksTo, problemAbout, statusEvidence, type Link, type Problem } from '../problem.ts';

type Unbound = Episode<Raw<V1PersistentVolumeClaim>, true> & { storageClass?: Raw<V1StorageClass> };

const noProvisioner = 'kubernetes.io/no-provisioner';
const classes = 'storageclasses.storage.k8s.io';

/** Claims that are not bound. One that waits for a pod is a problem if that pod has one, if no pod could help, or if Helm waits for it. */
export const storage: Analyser = {
  name: 'storage',
  problems: (recording) =>
    unbound(recording).flatMap((claim): Problem | [] => {
      if (!waitsForPod(claim)) return problemOf(recording, claim);
      return isHopeless(recording, claim) ? { ...problemOf(recording, claim), reason: 'unbound-claim:of-pod' } : [];
    }),
  links: (recording, { object, reason, since, until, links = [] }) => [
    ...(reason === 'unschedulable' ? links : [])
      .flatMap((link) => ('to' in link ? unboundByUid(recording, link.to.uid) : []))
      .filter(waitsForPod)
      .map((claim): Link => ({
        type: 'mounts',
        implies: { ...problemOf(recording, claim), reason: 'unbound-claim:of-pod' },
      })),
    ...unboundByRelease(recording, object.uid)
      // Without --wait, Helm fails at once or not at all.
      .filter((claim) => until - since >= 10_000 && (claim.object.deletedAt ?? Infinity) > until - skew)
      .filter((claim) => waitsForPod(claim) && isUnused(recording, claim))
      .map((claim): Link => ({ type: 'suspects', implies: unusedProblem(claim) })),
  ],
};

const unbound = perRecording((recording): Unbound[] =>
  objectsOf<Raw<V1PersistentVolumeClaim>>(recording, 'persistentvolumeclaims')
    .flatMap((claim) => episodesOf(claim, ({ status }) => status?.phase !== 'Bound'))
    .map((episode) => {
      const all = namesakes<Raw<V1StorageClass>>(recording, classes, undefined, episode.version.spec?.storageClassName);
      return { ...episode, storageClass: all.at(-1)?.last.state };
    }),
);

const unboundByUid = indexed(unbound, ({ object }) => [object.uid]);

const unboundByRelease = indexed(unbound, ({ object }, recording) => [releaseOf(recording, object)?.uid]);

const waitsForPod = ({ storageClass, version }: Unbound): boolean =>
  storageClass?.volumeBindingMode === 'WaitForFirstConsumer' && !version.metadata.annotations?.[selectedNode];

const isLocalPath = ({ storageClass }: Unbound): boolean => storageClass?.provisioner === 'rancher.io/local-path';

/** kind's provisioner makes a folder on one node. */
const refusedMode = (claim: Unbound): string | undefined =>
  isLocalPath(claim) ? claim.version.spec?.accessModes?.find((mode) => mode.endsWith('Many')) : undefined;

const volumesFor = (recording: Recording, { version, until }: Unbound) =>
  objectsOf<Raw<V1PersistentVolume>>(recording, 'persistentvolumes')
    .flatMap((each) => versionAt(each, until) ?? [])
    .filter((each) => (each.spec?.storageClassName ?? '') === (version.spec?.storageClassName ?? ''));

const isHopeless = (recording: Recording, claim: Unbound): boolean =>
  (claim.storageClass?.provisioner === noProvisioner || refusedMode(claim) !== undefined) &&
  !volumesFor(recording, claim).some(({ status }) => status?.phase === 'Available');

function isUnused(recording: Recording, { object }: Unbound): boolean {
  if (podsHolding(recording, object).length > 0) return false;
  return !seenControllers(recording).some(({ namespace, last }) => {
    const { replicas, template } = (last.state as Partial<Raw<V1Deployment>>).spec ?? {};
    const pod = { metadata: last.state.metadata, spec: template?.spec };
    return namespace === object.namespace && replicas !== 0 && claimsOf(pod).includes(object.name);
  });
}

const unusedProblem = (claim: Unbound): Problem => ({
  ...problemAbout(claim.object.ref, claim, 'unbound-claim:of-pod'),
  message: 'is not bound, because no pod mounts it and its storage class waits for one (WaitForFirstConsumer)',
  evidence: [statusEvidence('its phase is Pending', claim.since)],
});

/** It makes each folder with a helper pod, which is named after the claim's uid. */
function linksToLocalPath(recording: Recording, claim: Unbound): Link[] {
  const pods = podsIn(recording, 'local-path-storage');
  const { helpers = [], others = [] } = Object.groupBy(pods, ({ controller }) => (controller ? 'others' : 'helpers'));
  const own = helpers.filter(({ name }) => name.endsWith(claim.object.uid));
  return [...linksTo('owns', own), ...linksTo('controller', distinct(others.map(({ workload }) => workload)))];
}

function problemOf(recording: Recording, claim: Unbound): Problem {
  const { object, version, since, storageClass } = claim;
  const { spec, status } = version;
  const name = spec?.storageClassName ?? '';
  const events = eventsAbout(recording, object, claim).filter(({ reason }) => !reason.startsWith('WaitFor'));
  const event = events.findLast(({ isWarning }) => isWarning) ?? events.at(-1);
  const said = (why: string): Problem => ({
    ...problemAbout(object.ref, claim, 'unbound-claim'),
    message: `cannot be bound: ${why}`,
    evidence: [event ? eventEvidence(event) : statusEvidence(`its phase is ${status?.phase ?? 'Pending'}`, since)],
    clues: event && [{ text: event.message }],
  });
  const isStatic = !storageClass || storageClass.provisioner === noProvisioner;
  const mode = refusedMode(claim);
  if (mode)
    return {
      ...said(event?.isWarning ? event.message : `kind's provisioner does not support ${mode}`),
      remedy: 'use ReadWriteOnce here, which the pods of one node can share.',
      field: { key: 'accessModes' },
    };
  if (!isStatic || event?.reason === 'VolumeMismatch') {
    const links = isLocalPath(claim) ? linksToLocalPath(recording, claim) : [];
    return { ...said(event?.message ?? `${storageClass?.provisioner} has not provisioned a volume`), links };
  }
  const volumes = volumesFor(recording, claim);
  const isBlind = whyUnread(recording, { name: sourceOfKind(classes) });
  if (name && !storageClass && volumes.length === 0 && !isBlind) {
    const known = objectsOf(recording, classes).flatMap((each) => (each.gone ? [] : each.name));
    return {
      ...said(`storage class "${name}" does not exist`),
      reason: 'unbound-claim:no-class',
      remedy:
        known.length > 0 ? `leave out storageClassName, or use one that the cluster has: ${listed(known)}.` : undefined,
      field: { key: 'storageClassName', value: name },
    };
  }
  const sizeOf = (storage?: string, modes: string[] = []) => [storage, ...modes].join(' ');
  const offers = volumes.map(
    (each) =>
      `persistentvolume/${each.metadata.name} is ${sizeOf(each.spec?.capacity?.storage, each.spec?.accessModes)}, ${each.status?.phase}`,
  );
  const source = name ? `storage class "${name}" provisions none` : 'it has no storage class to provision one';
  const request = sizeOf(spec?.resources?.requests?.storage, spec?.accessModes);
  return said(
    `no persistent volume matches its request for ${request}, and ${source}${offers.length > 0 ? ` (${listed(offers, 2)})` : ''}`,
  );
}
