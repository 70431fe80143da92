import type { CoreV1Event } from '@kubernetes/client-node';
import type { Api } from '../cluster/api.ts';
import type { Raw } from '../cluster/objects.ts';
import type { Bundle } from './bundle.ts';

export async function collectEvents(api: Api, bundle: Bundle, signal: AbortSignal): Promise<void> {
  const { items } = await api.list<Raw<CoreV1Event>>('/api/v1/events', { signal });
  bundle.add(['events.txt'], items.map(lineOf).sort().join(''));
}

// With the time of day, to be read beside the logs; kubectl prints ages, which mean nothing a day later.
function lineOf(event: Raw<CoreV1Event>): string {
  const { series, lastTimestamp, eventTime, metadata, type, reason, involvedObject, message = '' } = event;
  const time = series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp;
  const count = series?.count ?? event.count ?? 1;
  const object = [involvedObject.namespace, involvedObject.kind, involvedObject.name].filter(Boolean).join('/');
  return `${[time, type, object, reason, message.trim()].join('  ')}${count > 1 ? `  (${count} times)` : ''}\n`;
}
