import type { Api } from '../kube/api.ts';
import { countOf, lastTimeOf, readEvents, type Event } from '../kube/events.ts';
import type { Bundle } from './bundle.ts';

export async function collectEvents(api: Api, bundle: Bundle, signal: AbortSignal): Promise<void> {
  const events = await readEvents(api, undefined, signal);
  bundle.add(['events.txt'], events.map(lineOf).sort().join(''));
}

// With the time of day, to be read beside the logs; kubectl prints ages, which mean nothing a day later.
function lineOf(event: Event): string {
  const { type, reason, involvedObject, message = '' } = event;
  const [time, count] = [lastTimeOf(event), countOf(event)];
  const object = [involvedObject.namespace, involvedObject.kind, involvedObject.name].filter(Boolean).join('/');
  return `${[time, type, object, reason, message.trim()].join('  ')}${count > 1 ? `  (${count} times)` : ''}\n`;
}
