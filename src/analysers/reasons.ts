import type { LinkType } from './link-types.ts';

/** What a reason implies. */
export interface Traits {
  /**
   * `blocks`: something would wait for it in vain. `harmless`: it harms nothing that can be seen. `doubtful`: it may be
   * no fault at all, so it is never active by itself.
   */
  impact: 'blocks' | 'harmless' | 'doubtful';
  /** It is normal for its first seconds, as a start is. */
  isTransitional?: true;
  /** It is listed even once it is over, as a crash is. */
  isNews?: true;
  /** It is a deletion that is stuck. Anything else ends when its object's deletion begins. */
  isOfDeletion?: true;
  /** Somebody gave up at its end. What it depended on until then is what failed the job. */
  isFailure?: true;
  /** It concerns every namespace, but only if it was going on when something failed, or at the end. */
  isShared?: true;
  /** In seconds: the longest pause before another try. It may outlast its cause by so much. */
  backOff?: number;
  /** It is a state that an object's controller moves it through, with a pause that may be the longest from the start. */
  isOwnState?: true;
  /** The links through which it explains another problem. One that blocks also does through most others. */
  explains?: LinkType[];
}

const blocks = { impact: 'blocks' } as const;
const doubtful = { impact: 'doubtful' } as const;
const starting = { ...blocks, isTransitional: true } as const;
const crash = { ...blocks, isNews: true, backOff: 300 } as const;
const circumstance = { ...doubtful, isNews: true, isShared: true } as const;
const requeued = { backOff: 45, isOwnState: true } as const;
const stuck = { ...starting, ...requeued, isOfDeletion: true } as const;
const inGrace = {
  ...doubtful,
  isOfDeletion: true,
  explains: ['waited', 'polled', 'owns', 'deletion'],
} satisfies Traits;
const heldOnPurpose = { ...doubtful, explains: ['waited', 'owns'] } satisfies Traits;
const suspect = { impact: 'harmless', explains: ['suspects'] } satisfies Traits;
const hindrance = { impact: 'harmless', explains: ['suspects', 'meanwhile', 'hinders'] } satisfies Traits;

/** The same for `forbidden`, `request-refused` and `request-failed`. */
const refused = <Name extends string>(name: Name) =>
  ({
    [name]: { ...hindrance, isNews: true },
    [`${name}:lease`]: { ...hindrance, ...blocks, isNews: true },
    [`${name}:until-mended`]: suspect,
    [`${name}:once`]: { ...doubtful, isNews: true, explains: ['request', 'meanwhile'] },
    [`${name}:routine`]: doubtful,
  }) as Record<Name | `${Name}:${'lease' | 'until-mended' | 'once' | 'routine'}`, Traits>;

/** What follows a colon tells sorts of one reason apart, and is not published. */
const reasons = {
  // Pods and their controllers
  unschedulable: blocks,
  'unschedulable:unseen': starting,
  'unschedulable:volume': starting,
  'unschedulable:gated': heldOnPurpose,
  'image-pull': { ...blocks, backOff: 300 },
  'container-config': blocks,
  'pod-setup': { ...starting, backOff: 120 },
  'slow-start': { ...starting, backOff: 120 },
  'init-waits': { ...starting, backOff: 30 },
  'readiness-probe': { ...starting, backOff: 30 },
  'not-ready': { ...starting, backOff: 30 },
  unfinished: { ...starting, backOff: 30 },
  'unfinished:held': heldOnPurpose,
  crash,
  exits: crash,
  'out-of-memory': crash,
  'container-start': crash,
  'liveness-probe': crash,
  'liveness-probe:not-yet-fatal': doubtful,
  'startup-probe': crash,
  'post-start-hook': crash,
  evicted: { ...blocks, isNews: true },
  'pod-failed': { ...blocks, isNews: true },
  'pods-refused': { ...blocks, backOff: 1000 },
  'job-failed': blocks,
  'incomplete-rollout': starting,
  'incomplete-rollout:held': { ...doubtful, explains: ['waited', 'polled', 'owns'] },
  'missing-object': doubtful,
  'cannot-autoscale': { impact: 'harmless', isTransitional: true, explains: ['waited'] },

  // The cluster
  'node-not-ready': { ...blocks, isNews: true },
  'node-not-ready:at-start': starting,
  'node-pressure': { ...blocks, isNews: true },
  'api-server-down': { ...blocks, isNews: true },
  'api-server-stalled': { ...circumstance, explains: ['calls', 'suspects'] },
  'api-service-unavailable': starting,
  'network-down': { ...starting, isShared: true },
  // Something else may do its work.
  'network-down:removed': { ...doubtful, isShared: true, explains: ['network', 'selects'] },
  'runner-starved': circumstance,

  // Services and storage
  'no-load-balancer': { impact: 'harmless', isTransitional: true, explains: ['suspects', 'waited'] },
  'missing-service': doubtful,
  'broken-alias': doubtful,
  'no-endpoints': doubtful,
  'selects-no-pod': doubtful,
  'not-listening': doubtful,
  'wrong-port': doubtful,
  'wrong-target-port': doubtful,
  'unserved-ingress': { ...doubtful, explains: ['waited'] },
  'unbound-claim': { ...starting, backOff: 1000 },
  'unbound-claim:no-class': blocks,
  'unbound-claim:of-pod': doubtful,

  // Custom resources and webhooks
  'resource-not-ready': { ...blocks, ...requeued },
  'resource-not-ready:on-its-way': { ...starting, ...requeued },
  'resource-not-ready:no-status': { ...doubtful, explains: ['waited', 'polled'] },
  'not-reconciled': { ...starting, ...requeued },
  'crd-not-established': blocks,
  'conversion-fails': doubtful,
  'webhook-fails': doubtful,

  // Deletions
  'stuck-finalizer': stuck,
  'stuck-finalizer:in-grace': inGrace,
  'stuck-terminating': stuck,
  'stuck-terminating:in-grace': inGrace,
  'stuck-namespace': stuck,
  'stuck-namespace:in-grace': inGrace,

  // Requests and logs
  ...refused('forbidden'),
  ...refused('request-refused'),
  ...refused('request-failed'),
  // No test expects the server to fail, where many expect it to refuse.
  'request-failed:of-job': { ...blocks, isNews: true },
  'endless-rewrites': { impact: 'harmless', explains: ['waited', 'polled'] },
  'endless-rewrites:of-one': doubtful,
  'repeated-error': { impact: 'harmless', explains: ['suspects', 'meanwhile'] },
  'repeated-error:about-others': { impact: 'harmless' },
  'repeated-error:unlevelled': { impact: 'harmless' },
  'repeated-error:slight': doubtful,
  'repeated-error:burst': { ...doubtful, isNews: true },
  'repeated-error:panic': { ...doubtful, isNews: true, explains: ['meanwhile'] },

  // Why a test failed where no problem explains it
  'test-request-refused': doubtful,
  'looked-too-early': doubtful,
  'test-clash': doubtful,
  'not-as-asserted': doubtful,
  'out-of-time': doubtful,
  'test-failed': doubtful,

  // What gave up
  'helm-release-failed': { ...blocks, isFailure: true },
  'helm-release-failed:pending': starting,
  failure: { ...blocks, isFailure: true },
} satisfies Record<string, Traits>;

export type Reason = keyof typeof reasons;

export const traitsOf = ({ reason }: { reason: Reason }): Traits => reasons[reason];

export const publishedReason = ({ reason }: { reason: Reason }): string => reason.replace(/:.*/, '');
