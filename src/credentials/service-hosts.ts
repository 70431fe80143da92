const serviceSubject = /^[a-z0-9-]+\/service\/([a-z0-9-]+)$/;
const serviceHost = /^([a-z0-9-]+)(?:\.[a-z0-9-]+(?:\.svc(?:\.cluster\.local)?)?)?(?::\d+)?$/;

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/**
 * `hosts` are picked from free text, so they are filtered. But they link a pod to a Service, whose name a Secret often
 * holds, and which is no secret. The function takes a journal's entries in order, and puts such hosts back.
 */
export function serviceHostKeeper(): <T>(entries: T[], filtered: T[]) => T[] {
  const services = new Set<string | undefined>();
  const isService = (host: unknown) => typeof host === 'string' && services.has(serviceHost.exec(host)?.[1] ?? '');
  function restore(before: unknown, after: unknown): void {
    if (!isFields(before) || !isFields(after)) return;
    for (const [key, value] of Object.entries(before)) {
      const now = after[key];
      if (key !== 'hosts' || !Array.isArray(value) || !Array.isArray(now)) restore(value, now);
      else after[key] = value.map((host: unknown, index): unknown => (isService(host) ? host : now[index]));
    }
  }
  return (entries, filtered) => {
    for (const entry of entries) {
      const subject = isFields(entry) && isFields(entry.data) && entry.data.subject;
      if (typeof subject === 'string') services.add(serviceSubject.exec(subject)?.[1]);
    }
    restore(entries, filtered);
    return filtered;
  };
}
