import type { V1Ingress } from '@kubernetes/client-node';
import { namesakes, objectsOf } from '../../history/objects.ts';
import { podsOfWorkload } from '../../history/pods.ts';
import type { Raw } from '../../kube/objects.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import { seenUntil, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { problemsIn, statusEvidence, type Problem } from '../problem.ts';
import { serviceFault, servicesOf, workloadsBehind } from './service-faults.ts';
import { serviceLinks } from './service-links.ts';

/** Services and Ingresses. One with nothing behind it is doubtful unless another problem depends on it. */
export const services: Analyser = {
  name: 'Services',
  problems: (recording) => [...withoutAddress(recording), ...deadEnds(recording), ...unservedIngresses(recording)],
  links: serviceLinks,
};

/** How each Service stood in its last seconds. Its client may be outside the cluster, where nothing is recorded. */
function deadEnds(recording: Recording): Problem[] {
  return servicesOf(recording).flatMap((service): Problem | [] => {
    const { ref, namespace, since, deletedAt = Infinity, last } = service;
    const { selector, ports = [] } = last.state.spec ?? {};
    const end = Math.min(deletedAt, seenUntil(recording)) - 5000;
    if (!selector || namespace === 'kube-system' || end - since < 5000) return [];
    const span = { since: end - 5000, until: end };
    // A port that is not declared may still stand in an argument or a variable.
    const specs = workloadsBehind(recording, service, span).map(
      (each) => podsOfWorkload(recording, each).at(-1)?.last.state.spec,
    );
    const isMentioned = (port = '') => /^\d+$/.test(port) && new RegExp(`\\b${port}\\b`).test(JSON.stringify(specs));
    const fault = ports
      .flatMap(({ port }) => serviceFault(recording, service, span, port) ?? [])
      // Pods that are not ready have a problem of their own.
      .find(({ reason, message, field }) =>
        reason === 'no-endpoints' ? message.includes('because') : !isMentioned(field?.value),
      );
    if (!fault) return [];
    const evidence = [statusEvidence(`it ${fault.message}`, end)];
    return { since, ...fault, until: Infinity, object: ref, links: [], evidence };
  });
}

const seen = ['status.loadBalancer has no ingress'];

const unservedIngresses = (recording: Recording): Problem[] =>
  problemsIn(
    objectsOf<Raw<V1Ingress>>(recording, 'ingresses.networking.k8s.io'),
    ({ spec: { ingressClassName: name } = {}, status }) => {
      const classes = namesakes(recording, 'ingressclasses.networking.k8s.io', undefined, name);
      return classes.length === 0 && !status?.loadBalancer?.ingress?.length && name;
    },
    ({ fault: value }) => {
      const message = `names the IngressClass "${value}", which does not exist, so no controller serves it`;
      return { reason: 'unserved-ingress', message, field: { key: 'ingressClassName', value }, seen };
    },
  );

const withoutAddress = (recording: Recording): Problem[] =>
  problemsIn(
    servicesOf(recording),
    (version) => readinessOf(version).is !== 'ready',
    ({ version }) => ({
      reason: 'no-load-balancer',
      message: 'is a LoadBalancer that nothing has given an address, so a wait for one never ends',
      remedy: version.spec?.loadBalancerClass
        ? 'install the controller for its loadBalancerClass, or remove the class and set "cloud_provider: true".'
        : 'set "cloud_provider: true", or use the type NodePort or ClusterIP here.',
      field: { key: 'type', value: 'LoadBalancer' },
      seen,
    }),
  );
