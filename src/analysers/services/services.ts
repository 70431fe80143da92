import { episodesOf } from '../../history/objects.ts';
import { readinessOf } from '../../readiness/readiness.ts';
import type { Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import type { Problem } from '../problem.ts';
import { servicesOf } from './service-faults.ts';
import { serviceLinks } from './service-links.ts';

/** Services. One with nothing behind it is a problem only while another problem depends on it. */
export const services: Analyser = { name: 'Services', problems: withoutAddress, links: serviceLinks };

function withoutAddress(recording: Recording): Problem[] {
  return servicesOf(recording)
    .flatMap((service) => episodesOf(service, (version) => readinessOf(version).is !== 'ready'))
    .map(({ object, since, until }) => ({
      object: object.ref,
      reason: 'no-load-balancer',
      message: 'is a LoadBalancer that nothing has given an address, so a wait for one never ends',
      remedy: 'use the type NodePort or ClusterIP here, or run cloud-provider-kind.',
      field: { key: 'type', value: 'LoadBalancer' },
      since,
      until,
      evidence: [{ source: 'status', at: since, text: 'status.loadBalancer has no ingress' }],
    }));
}
