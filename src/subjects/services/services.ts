import { livesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { episodesOf, thingsOf } from '../facts.ts';
import type { Subject } from '../subject.ts';
import type { Trouble } from '../trouble.ts';
import { serviceLinks } from './service-links.ts';
import { endpoints, services as source } from './service-source.ts';

/** Services. One with nothing behind it is a trouble only while something in trouble depends on it. */
export const services: Subject = {
  sources: [source, endpoints],
  things: (recording) => thingsOf(recording, source),
  troubles: withoutAddress,
  dependencies: serviceLinks,
};

function withoutAddress(recording: Recording): Trouble[] {
  return livesOf(recording, source)
    .flatMap((life) => episodesOf(life, ({ awaitsAddress }) => awaitsAddress))
    .map(({ state, since, until }) => ({
      subject: state.subject,
      reason: 'no-load-balancer',
      message: 'is a LoadBalancer that nothing has given an address, so a wait for one never ends',
      remedy: 'use the type NodePort or ClusterIP here, or run cloud-provider-kind.',
      field: { key: 'type', value: 'LoadBalancer' },
      since,
      until,
      weight: 'harmless',
      isTransitional: true,
      isUnexplained: true,
      evidence: [{ source: 'status', at: since, text: 'status.loadBalancer has no ingress' }],
      // Helm waits for the address. A client in the cluster does not.
      explains: ({ needsOwned, isUnexplained }) => Boolean(needsOwned && isUnexplained),
    }));
}
