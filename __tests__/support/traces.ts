// Model-written data of reports, for tests of the page.
import type { Cause } from '../../src/base/cause.ts';
import type { Bar, Lane, Mark, Overview, Trace, TracedCause } from '../../src/base/trace.ts';
import { cause, second, unboundClaim } from './explanations.ts';

export const lane = (subject: string, more?: Partial<Lane>): Lane => ({
  key: subject,
  subject,
  since: second(40),
  bars: [],
  marks: [],
  ...more,
});

export const bar = (from: number, to: number, message: string, more?: Partial<Bar>): Bar => ({
  since: second(from),
  until: second(to),
  reason: 'not-ready',
  type: 'other',
  message,
  evidence: [],
  ...more,
});

export const mark = (at: number, kind: Mark['kind'], text: string): Mark => ({ at: second(at), kind, text });

export const testLane = (number: number, title: string, from = 35, to = 180): Lane =>
  lane(`test/${number}`, {
    test: { title, outcome: 'passed', hasFailed: false },
    bars: [bar(from, to, 'passed', { type: 'passed' })],
  });

/** It and its victims are each the first bar of their lane. */
export const traced = (told: Cause): TracedCause => ({
  ...told,
  spot: { key: told.subject, bar: 0 },
  victims: told.victims.map((victim) => ({ ...victim, spot: { key: victim.subject, bar: 0 } })),
  tests: [],
});

export const traceWith = (overview: Partial<Overview>): Trace => ({
  overview: {
    ...{ startedAt: second(0), endedAt: second(300), causes: [], lanes: [], unread: [], leftOut: [] },
    withoutCause: 'No cause found. kindguard watched 12 objects for 5m.',
    ...overview,
  },
  records: { objects: [], logs: [], stories: [] },
});

const victim = { type: 'victim', cause: 0 } as const;

const crashes = bar(48, 300, 'crashed 5 times: "cannot connect to db:5432"', {
  ...victim,
  reason: 'crash',
  via: { key: 'shop/service/db', bar: 0, link: 'It calls that.' },
  evidence: [
    { at: second(48), source: 'status', text: 'Ready is False: containers with unready status: [api]' },
    { at: second(60), source: 'event', text: 'Back-off restarting failed container api' },
    { at: second(61), source: 'log', heading: 'Log of pod/api-5d9-x2k (api)', text: 'dial tcp: connection refused' },
  ],
});

const elsewhere = { subject: 'web/deployment/front', message: 'is not ready' };

/** A claim that cannot be bound, its four victims, a Job that failed once, and a few healthy objects. */
export const shopJob = traceWith({
  unread: ['the audit log: the kind config has its own'],
  causes: [
    traced({ ...unboundClaim, victims: [...unboundClaim.victims, elsewhere] }),
    traced(
      cause('tools/job/seed', { active: false, message: 'it failed once', since: second(200), until: second(215) }),
    ),
  ],
  lanes: [
    testLane(1, 'the shop installs'),
    lane('node/worker', { since: second(0), isClusterOwn: true }),
    lane('kube-system/deployment/coredns', { since: second(0), isClusterOwn: true }),
    lane('default/configmap/settings'),
    lane('shop/serviceaccount/default'),
    lane('tools/job/seed', {
      since: second(190),
      until: second(250),
      bars: [bar(200, 215, 'it failed once', { cause: 1 })],
      marks: [mark(180, 'refusal', 'a patch was refused'), mark(250, 'deletion', 'deleted')],
    }),
    lane('shop/deployment/api', { bars: [crashes, bar(40, 52, 'it was slow to start')] }),
    lane('shop/pod/api-5d9-x2k', {
      owner: 'shop/deployment/api',
      marks: [50, 62, 90, 140, 230].map((at, n) => mark(at, 'restart', `restart ${n + 1} of api`)),
    }),
    lane('shop/service/db', { bars: [bar(40, 300, 'has no endpoints', victim)] }),
    lane('shop/statefulset/db', { bars: [bar(41, 300, 'cannot be scheduled', victim)] }),
    lane(unboundClaim.subject, {
      bars: [bar(40, 300, unboundClaim.message, { type: 'cause', cause: 0, evidence: unboundClaim.evidence })],
    }),
    lane(elsewhere.subject, { bars: [bar(60, 300, elsewhere.message, victim)] }),
  ],
});

/** Deployments with three pods each, in namespaces of a hundred objects. Every object has had three problems. */
export function crowdedJob(objects: number, linesOfEvidence: number): Trace {
  const lanes = Array.from({ length: objects }, (_, n) => {
    const [namespace, owner, start] = [`team-${Math.floor(n / 100)}`, `app-${Math.floor(n / 4)}`, (n * 7) % 1800];
    const evidence = Array.from({ length: linesOfEvidence }, (_, line) => ({
      at: second(start + line),
      source: 'log' as const,
      text: `E0105 controller.go:${line} "Reconciler error" err="Get https://${owner}.${namespace}:8443/v1/items/${n}: connection refused"`,
    }));
    return lane(n % 4 === 0 ? `${namespace}/deployment/${owner}` : `${namespace}/pod/${owner}-${n}`, {
      owner: n % 4 === 0 ? undefined : `${namespace}/deployment/${owner}`,
      since: second(start),
      bars: [0, 600, 1200].map((after) =>
        bar(start + after, start + after + 400, `it crashed at item ${n}`, { evidence }),
      ),
    });
  });
  return traceWith({ lanes, endedAt: second(3600) });
}
