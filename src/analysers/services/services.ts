import type { V1Ingress } from '@kubernetes/client-node';
import { episodesOf, namesakes, objectsOf } from '../../history/objects.ts';
import { podsOfWorkload } from '../../history/pods.ts';
import type { Raw } from '../../kube/objects.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';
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
    const end = Math.min(deletedAt, recording.endedAt) - 5000;
    if (!selector || namespace === 'kube-system' || end - since < 5000) return [];
    const span = { since: end - 5000, until: end };
    // A port that is not declared may still stand in an argument or a variable.
    const specs = workloadsBehind(recording, service, span).map(
      (each) => podsOfWorkload(recording, each).at(-1)?.last.state.spec,
    );
    const isMentioned = (port = '') => /^\d+$/.test(port) && new RegExp(`\\b${port}\\b`).test(JSON.stringify(specs));
    const fault = ports
      .flatMap(({ port }) => serviceFault(recording, service, port, span) ?? [])
      // Pods that are not ready have a problem of their own.
      .find(({ reason, message, field }) =>
        reason === 'no-endpoints' ? message.includes('because') : !isMentioned(field?.value),
      );
    return fault
      ? {
          since,
          ...fault,
          until: Infinity,
          object: ref,
          links: [],
          evidence: [{ source: 'status', at: end, text: `it ${fault.message}` }],
        }
      : [];
  });
}

function unservedIngresses(recording: Recording): Problem[] {
  return objectsOf<Raw<V1Ingress>>(recording, 'ingresses.networking.k8s.io')
    .flatMap((ingress) =>
      episodesOf(ingress, ({ spec: { ingressClassName: name } = {}, status }) => {
        const classes = namesakes(recording, 'ingressclasses.networking.k8s.io', undefined, name);
        return classes.length === 0 && !status?.loadBalancer?.ingress?.length && name;
      }),
    )
    .map(({ object, fault: value, since, until }) => ({
      object: object.ref,
      reason: 'unserved-ingress',
      message: `names the IngressClass "${value}", which does not exist, so no controller serves it`,
      field: { key: 'ingressClassName', value },
      since,
      until,
      evidence: [{ source: 'status', at: since, text: 'status.loadBalancer has no ingress' }],
    }));
}

function withoutAddress(recording: Recording): Problem[] {
  return servicesOf(recording)
    .flatMap((service) => episodesOf(service, (version) => readinessOf(version).is !== 'ready'))
    .map(({ object, version, since, until }) => ({
      object: object.ref,
      reason: 'no-load-balancer',
      message: 'is a LoadBalancer that nothing has given an address, so a wait for one never ends',
      remedy: version.spec?.loadBalancerClass
        ? 'install the controller for its loadBalancerClass, or remove the class and set "cloud_provider: true".'
        : 'set "cloud_provider: true", or use the type NodePort or ClusterIP here.',
      field: { key: 'type', value: 'LoadBalancer' },
      since,
      until,
      evidence: [{ source: 'status', at: since, text: 'status.loadBalancer has no ingress' }],
    }));
}
