import { livesOf } from '../../recording/lives.ts';
import type { Recording } from '../../recording/recording.ts';
import { callErrorsIn } from '../../webhooks/configurations.ts';
import { hostOf } from '../services/service-source.ts';
import { shortSubject, type Implied, type Trouble } from '../trouble.ts';
import { configurations } from './configuration-source.ts';

/** The webhooks that a trouble's words say could not be called. Each depends on its Service in turn. */
export function failedCalls(recording: Recording, { subject: victim, clues = [], evidence }: Trouble): Implied[] {
  const states = () => configurations.flatMap((source) => livesOf(recording, source)).map(({ last }) => last.state);
  return clues.flatMap(({ text }) =>
    [...callErrorsIn(text.replaceAll('\\"', '"'))].flatMap(([name, error]) => {
      const namesakes = states().flatMap((configuration) =>
        configuration.webhooks.flatMap((webhook) => (webhook.name === name ? { configuration, webhook } : [])),
      );
      // Each install of one operator has the same name for its webhook, and its own Service.
      const called = namesakes.findLast(
        ({ webhook }) => webhook.backend && error.includes(`//${hostOf(webhook.backend)}`),
      );
      const { configuration, webhook } = called ?? namesakes.at(-1) ?? {};
      if (!configuration || !webhook) return [];
      const why = error.replace(/^Post "[^"]*": /, '');
      const lacksCa = !webhook.hasCa && why.includes('unknown authority');
      return {
        subject: configuration.subject,
        reason: 'webhook-fails',
        message: `has a webhook ${name} that cannot be called${webhook.backend ? ` at ${shortSubject(webhook.backend)}` : ''}, which stops ${victim}: ${why}${lacksCa ? '. It has no caBundle' : ''}`,
        brief: `has a webhook ${name} that cannot be called`,
        field: { key: 'name', value: name },
        evidence: evidence.filter((each) => each.text.includes(name)),
        clues: webhook.backend
          ? [{ text: `webhook ${name}: ${why}`, hosts: [hostOf(webhook.backend, webhook.port)], isCertain: true }]
          : [],
      };
    }),
  );
}
