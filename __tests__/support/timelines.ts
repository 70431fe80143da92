// Model-written jobs, for tests of the report.
import type { Bar, Explanation, Lane, Mark, Timeline } from '../../src/base/cause.ts';
import { cause, explanationOf, second, unboundClaim } from './explanations.ts';

export interface ExplainedJob {
  explanation: Explanation;
  timeline: Timeline;
}

export const lane = (subject: string, more?: Partial<Lane>): Lane => ({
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
  message,
  evidence: [],
  ...more,
});

export const mark = (at: number, kind: Mark['kind'], text: string): Mark => ({ at: second(at), kind, text });

const crashes = bar(48, 300, 'crashed 5 times: "cannot connect to db:5432"', {
  reason: 'crash',
  evidence: [
    { at: second(48), source: 'status', text: 'Ready is False: containers with unready status: [api]' },
    { at: second(60), source: 'event', text: 'Back-off restarting failed container api' },
    { at: second(61), source: 'log', heading: 'Log of pod/api-5d9-x2k (api)', text: 'dial tcp: connection refused' },
  ],
});

/** A claim that cannot be bound, its three victims, a Job that failed once, and a few healthy objects. */
export const shopJob: ExplainedJob = {
  explanation: explanationOf(
    [
      unboundClaim,
      cause('tools/job/seed', { active: false, message: 'it failed once', since: second(200), until: second(215) }),
    ],
    ['the audit log: the kind config has its own'],
  ),
  timeline: {
    startedAt: second(0),
    endedAt: second(300),
    lanes: [
      lane('node/worker', { since: second(0) }),
      lane('kube-system/deployment/coredns', { since: second(0) }),
      lane('tools/job/seed', {
        since: second(190),
        until: second(250),
        bars: [bar(200, 215, 'it failed once')],
        marks: [mark(250, 'deletion', 'deleted')],
      }),
      lane('shop/deployment/web'),
      lane('shop/deployment/api', { bars: [crashes] }),
      lane('shop/pod/api-5d9-x2k', {
        owner: 'shop/deployment/api',
        marks: [50, 62, 90, 140, 230].map((at, n) => mark(at, 'restart', `restart ${n + 1} of api`)),
      }),
      lane('shop/service/db', { bars: [bar(40, 300, 'has no endpoints')] }),
      lane('shop/statefulset/db', {
        bars: [bar(41, 300, 'cannot be scheduled')],
        marks: [mark(100, 'refusal', 'a patch was refused')],
      }),
      lane(unboundClaim.subject, {
        bars: [bar(40, 300, unboundClaim.message, { reason: unboundClaim.reason, evidence: unboundClaim.evidence })],
      }),
      lane('checks.yaml', {
        since: second(35),
        marks: [mark(35, 'test', 'the shop installs'), mark(180, 'test', 'an order is kept')],
      }),
    ],
  },
};

/** An hour of Deployments with three pods each, in namespaces of a hundred objects. Every object has had trouble. */
export function largeJob(objects: number, linesOfEvidence: number): ExplainedJob {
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
      marks: Array.from({ length: 10 }, (_, count) => mark(start + count * 170, 'restart', `restart ${count + 1}`)),
    });
  });
  const causes = lanes
    .filter(({ owner }) => !owner)
    .map(({ subject, bars: [first] }) => cause(subject, { ...first, evidence: first!.evidence.slice(0, 5) }));
  return { explanation: explanationOf(causes), timeline: { startedAt: second(0), endedAt: second(3600), lanes } };
}
