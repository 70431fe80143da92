import type { Cause } from '../base/cause.ts';
import { partsOf, subjectOf } from '../base/subject.ts';
import { holdersOf, objectsCalled } from '../history/lineage.ts';
import { containerSpecsOf, podsOfWorkload, type SeenPod } from '../history/pods.ts';
import { containerStatuses } from '../kube/pods.ts';
import type { Recording } from '../recording/recording.ts';

/** What the recording has of a cause's object. */
export interface Suspect {
  /** The object, and those that it was made from or for. */
  subjects: string[];
  /** The ConfigMaps and Secrets of its pods. */
  configs: string[];
  /** The latest first. */
  pods: SeenPod[];
  /** The names of the latest pod's containers that are not well. */
  containers: string[];
}

// A missing object is declared nowhere, and a StatefulSet's claim is a part of the StatefulSet.
const declaredByVictim = ['missing-object', 'unbound-claim'];

export function suspectOf(recording: Recording, { subject, uid = '', reason, victims, until }: Cause): Suspect {
  const holders = holdersOf(recording, { uid }).filter(({ kind }) => kind !== 'Release');
  const needers = declaredByVictim.includes(reason) ? victims.slice(0, 1) : [];
  const pods = podsOfWorkload(recording, { subject, uid })
    .filter(({ since }) => since <= until)
    .toSorted((a, b) => b.since - a.since);
  const pod = pods[0]?.sightings.findLast(({ at }) => at <= until)?.state ?? pods[0]?.last.state;
  const isWell = (container: string) =>
    pod && containerStatuses(pod).some(({ name, ready, restartCount }) => name === container && ready && !restartCount);
  const { volumes = [] } = pod?.spec ?? {};
  const specs = pod ? containerSpecsOf(pod) : [];
  const uses = [
    ...volumes.flatMap((each) => [
      { configMap: each.configMap?.name, secret: each.secret?.secretName },
      ...(each.projected?.sources ?? []).map(({ configMap, secret }) => ({
        configMap: configMap?.name,
        secret: secret?.name,
      })),
    ]),
    ...specs.flatMap(({ env = [], envFrom = [] }) => [
      ...env.map(({ valueFrom }) => ({
        configMap: valueFrom?.configMapKeyRef?.name,
        secret: valueFrom?.secretKeyRef?.name,
      })),
      ...envFrom.map(({ configMapRef, secretRef }) => ({ configMap: configMapRef?.name, secret: secretRef?.name })),
    ]),
  ];
  const configs = uses
    .flatMap((each) => Object.entries(each))
    .flatMap(([kind, name]) =>
      name && name !== 'kube-root-ca.crt' ? subjectOf(partsOf(subject).namespace, kind, name) : [],
    );
  return {
    subjects: [subject, ...holders.map(({ ref }) => ref.subject), ...needers.map((each) => each.subject)],
    configs: [...new Set(configs)],
    pods,
    containers: specs.flatMap(({ name }) => (isWell(name) ? [] : name)),
  };
}

/** What the cluster or the program has said of the problem itself. The other lines of a log may repeat any setting. */
export function errorsOf({ message, evidence }: Cause): string[] {
  const said = evidence.filter(({ source, text }) => source !== 'log' || message.includes(text.slice(0, 100)));
  return said.map(({ text }) => text);
}

const stringsIn = (value: unknown): string[] =>
  typeof value === 'object' && value ? Object.values(value).flatMap(stringsIn) : [String(value)];

/** The arguments, variables and files of its program, or else its own spec. The values of a Secret are not recorded. */
export function inputsOf(recording: Recording, { subjects: [subject = ''], configs, pods: [pod] }: Suspect) {
  const latest = (subject: string) =>
    objectsCalled(recording, subject).at(-1)?.last.state as { data?: unknown; spec?: unknown } | undefined;
  const own = pod
    ? containerSpecsOf(pod.last.state).map(({ command, args, env }) => [command, args, env])
    : latest(subject)?.spec;
  const files = configs.map((each) => Object.entries(latest(each)?.data ?? {}));
  return {
    texts: stringsIn([own, files]),
    isComplete: own !== undefined && !configs.some((each) => partsOf(each).kind === 'secret'),
  };
}
