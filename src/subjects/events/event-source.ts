import { countOf, eventsPath, lastTimeOf, type Event } from '../../kube/events.ts';
import { whyNoQuotes, type Scope } from '../../recording/source.ts';
import { explainingSource } from '../../recording/watched-source.ts';
import { kept } from '../facts.ts';
import { fixedPhrase, quotesValues } from '../../kube/flux-phrases.ts';
import { subjectOf } from '../trouble.ts';

export interface KeptEvent {
  subject: string;
  uid?: string;
  container?: string;
  reason: string;
  message: string;
  isWarning: boolean;
  count: number;
  lastAt: number;
}

export const events = explainingSource('events', eventsPath, keptEvent, { isPlentiful: true });

function keptEvent(event: Event, scope: Scope): KeptEvent | undefined {
  const { involvedObject: object, reason = '', message = '' } = event;
  const isWarning = event.type === 'Warning';
  // Why a claim waits, and why the kubelet kills a container, are only told as Normal.
  const isTelling =
    object.kind === 'PersistentVolumeClaim' || (reason === 'Killing' && !message.startsWith('Stopping'));
  // The subject of Flux has these already, and they come by the thousand.
  if ((!isWarning && !isTelling) || object.kind === 'HelmRelease') return undefined;
  return {
    subject: subjectOf(object.namespace, object.kind ?? '', object.name ?? ''),
    uid: object.uid,
    container: /\{(.+)\}/.exec(object.fieldPath ?? '')?.[1],
    reason,
    message:
      (quotesValues(object.apiVersion)
        ? fixedPhrase(message)
        : kept(scope, whyNoQuotes(scope) ? withoutQuotes(reason, message) : message)) ?? '',
    isWarning,
    count: countOf(event),
    lastAt: Date.parse(lastTimeOf(event) ?? '') || 0,
  };
}

/** These repeat the server's refusal, or what a probe or a hook printed. */
const withoutQuotes = (reason: string, message: string): string =>
  /^(FailedCreate|Unhealthy|ProbeWarning|Failed\w+Hook)$/.test(reason) ? (message.split(/[:[(]/, 1)[0] ?? '') : message;
