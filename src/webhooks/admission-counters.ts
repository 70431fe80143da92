import pLimit, { type LimitFunction } from 'p-limit';
import type { Api } from '../kube/api.ts';
import { whyLacking } from '../kube/server-version.ts';
import { counterKey } from './configurations.ts';

/** How calls to one webhook ended. */
export interface CallCounts {
  /** It allowed or denied the request. */
  answered: number;
  /** The call failed, and the request with it. */
  failed: number;
  /** The call failed, and `failurePolicy: Ignore` let the request through. */
  skipped: number;
  /** One of its `matchConditions` had an error, so it was not called. A request counts once for each of them. */
  errored: number;
  /** Its `matchConditions` left the request out. */
  excluded: number;
}

export interface AdmissionCounters {
  /** When the API server started, in milliseconds since the epoch. Each one counts for itself, from zero. */
  server: number;
  /** By `counterKey`. A webhook that was never called is missing. */
  webhooks: Map<string, CallCounts>;
}

export const noCalls: Readonly<CallCounts> = { answered: 0, failed: 0, skipped: 0, errored: 0, excluded: 0 };

const readers = new WeakMap<Api, { inTurn: LimitFunction; last?: { began: number; counters: AdmissionCounters } }>();

/**
 * The counters as they are now or later. Writing the page is heavy work for the API server, and a dozen webhooks are
 * probed side by side. So there is one read at a time, which serves all who asked before it began.
 */
export async function readAdmissionCounters(api: Api, signal: AbortSignal): Promise<AdmissionCounters> {
  const asked = performance.now();
  const reader = readers.get(api) ?? { inTurn: pLimit(1) };
  readers.set(api, reader);
  return reader.inTurn(async () => {
    if (!reader.last || reader.last.began <= asked) {
      const began = performance.now();
      reader.last = { began, counters: parseAdmissionCounters(await api.text('GET', '/metrics', { signal })) };
    }
    return reader.last.counters;
  });
}

// The page has megabytes, so it is searched and not split.
const counterLine =
  /\napiserver_admission_(webhook_request_total|webhook_rejection_count|webhook_fail_open_count|match_condition_(?:exclusions|evaluation_errors)_total)\{(.*)\} (\S+)/g;

/** https://github.com/kubernetes/apiserver/blob/master/pkg/admission/metrics/metrics.go */
export function parseAdmissionCounters(page: string): AdmissionCounters {
  const started = /\nprocess_start_time_seconds (\S+)/.exec(page)?.[1];
  if (started === undefined) throw new Error("the API server's metrics do not say when it started");
  // An older server would seem to have skipped no call.
  const tooOld = whyLacking('webhookCounters', /\nkubernetes_build_info\{.*git_?version="(v[\d.]+)/i.exec(page)?.[1]);
  if (tooOld && page.includes('\napiserver_admission_webhook_'))
    throw new Error(`the API server does not count the calls that it skips: ${tooOld}`);
  const webhooks = new Map<string, CallCounts>();
  for (const [, metric = '', labelText = '', value] of page.matchAll(counterLine)) {
    const labels = new Map(labelText.matchAll(/(\w+)="([^"]*)"/g).map(([, name, text]) => [name, text]));
    const ending = endingOf(metric, labels);
    if (!ending) continue;
    const type = labels.get('type') === 'admit' ? 'mutating' : 'validating';
    const key = counterKey({ type, name: labels.get('name') ?? '' });
    const counts = webhooks.get(key) ?? { ...noCalls };
    counts[ending] += Number(value);
    webhooks.set(key, counts);
  }
  return { server: Math.round(Number(started) * 1000), webhooks };
}

function endingOf(metric: string, labels: Map<string | undefined, string | undefined>): keyof CallCounts | undefined {
  switch (metric) {
    case 'webhook_request_total':
      // A denial may carry any code, 500 included: only the count of rejections tells it from a failure.
      return labels.get('code') === '200' && labels.get('rejected') === 'false' ? 'answered' : undefined;
    case 'webhook_rejection_count':
      return labels.get('error_type') === 'no_error' ? 'answered' : 'failed';
    case 'webhook_fail_open_count':
      return 'skipped';
    case 'match_condition_evaluation_errors_total':
      return labels.get('kind') === 'webhook' ? 'errored' : undefined;
    default:
      return labels.get('kind') === 'webhook' ? 'excluded' : undefined;
  }
}
