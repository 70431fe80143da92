// Model-written causes, for tests of how they are shown.
import type { Cause, Explanation } from '../../src/base/cause.ts';

export const second = (count: number): number => Date.UTC(2026, 0, 5, 10, 0, count);

export const cause = (subject: string, more?: Partial<Cause>): Cause => ({
  reason: 'crash',
  subject,
  active: true,
  isBlamed: more?.active ?? true,
  message: 'it broke',
  victims: [],
  evidence: [],
  since: second(10),
  until: second(20),
  ...more,
});

export const unboundClaim = cause('shop/persistentvolumeclaim/data', {
  reason: 'unbound-claim',
  message: 'it cannot be bound: storage class "gp3" does not exist',
  remedy: 'leave out storageClassName, or use one that the cluster has: standard.',
  victims: [
    { subject: 'shop/statefulset/db', message: 'cannot be scheduled' },
    { subject: 'shop/service/db', message: 'has no endpoints' },
    { subject: 'shop/deployment/api', message: 'crashed 5 times: "cannot connect to db:5432"' },
  ],
  evidence: [{ at: second(41), source: 'event', text: 'storageclass.storage.k8s.io "gp3" not found' }],
  since: second(40),
  until: second(300),
  file: 'chart/templates/db.yaml',
  line: 31,
});

export const explanationOf = (causes: Cause[], unread: string[] = []): Explanation => ({
  causes,
  unread,
  withoutCause: 'No cause found. kindguard watched 12 objects for 5m.',
});

/** An explanation with this text in every field that holds one. */
export function explanationSaying(text: string, count = 1): Explanation {
  const times = <T>(item: T): T[] => Array<T>(count).fill(item);
  const each = cause(text, {
    reason: text,
    message: text,
    remedy: text,
    file: text,
    release: text,
    victims: times({ subject: text, message: text }),
    evidence: times({ text, heading: text, source: 'log', at: second(11) }),
  });
  return {
    causes: [...times(each), ...times({ ...each, active: false, isBlamed: false })],
    unread: times(text),
    withoutCause: text,
  };
}
