import type { V1ValidatingWebhook } from '@kubernetes/client-node';
import { hostOf } from '../../history/logs/hosts.ts';
import { objectsOf } from '../../history/objects.ts';
import type { Json, KubeObject } from '../../kube/objects.ts';
import { indexed, type Recording } from '../../recording/recording.ts';
import { callErrorsIn } from '../../webhooks/configurations.ts';
import type { Analyser } from '../analyser.ts';
import type { Link, Problem } from '../problem.ts';
import { webhooksGuard } from './guard.ts';

/** Calls to admission webhooks that failed or were skipped. */
export const admission: Analyser = { name: 'admission webhooks', guard: webhooksGuard, links: failedCalls };

type Configuration = KubeObject & { webhooks?: Json<V1ValidatingWebhook>[] };

const webhooksCalled = indexed(
  (recording) =>
    ['mutating', 'validating']
      .flatMap((sort) =>
        objectsOf<Configuration>(recording, `${sort}webhookconfigurations.admissionregistration.k8s.io`),
      )
      .flatMap(
        ({ ref, last }) => last.state.webhooks?.map(({ name, clientConfig }) => ({ ref, name, ...clientConfig })) ?? [],
      ),
  ({ name }) => [name],
);

/** The webhooks that a problem's words say could not be called. Each depends on its Service in turn. */
function failedCalls(recording: Recording, { object: victim, clues = [], evidence }: Problem): Link[] {
  return clues.flatMap(({ text }) =>
    [...callErrorsIn(text.replaceAll('\\"', '"'))].flatMap(([name, error]): Link | [] => {
      const namesakes = webhooksCalled(recording, name);
      // Each install of one operator has the same name for its webhook, and its own Service.
      const called = namesakes.findLast(
        ({ service }) => service && error.includes(`//${hostOf({ ...service, port: undefined })}`),
      );
      const webhook = called ?? namesakes.at(-1);
      if (!webhook) return [];
      const { ref, service, caBundle } = webhook;
      const why = error.replace(/^Post "[^"]*": /, '');
      const lacksCa = !caBundle && why.includes('unknown authority');
      return {
        type: 'calls',
        implies: {
          object: ref,
          reason: 'webhook-fails',
          message: `has a webhook ${name} that cannot be called${service ? ` at service/${service.name}` : ''}, which stops ${victim.subject}: ${why}${lacksCa ? '. It has no caBundle' : ''}`,
          brief: `has a webhook ${name} that cannot be called`,
          field: { key: 'name', value: name },
          evidence: evidence.filter((each) => each.text.includes(name)),
          clues: service ? [{ text: `webhook ${name}: ${why}`, hosts: [hostOf(service)], isCertain: true }] : [],
        },
      };
    }),
  );
}
