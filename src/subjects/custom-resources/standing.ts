import { conditionText, type KeptCondition } from '../facts.ts';
import type { ResourceState } from './resource-source.ts';

/** How a custom resource stands, by the conventions that most controllers follow. */
export type Standing =
  | { is: 'ready' }
  /** It has no status at all, or none that follows a convention. */
  | { is: 'blank' | 'unknown' }
  /** `degraded`: ready, but with a complaint. `why` reads on from "it". `isExplained`: it gives a reason of its own. */
  | { is: 'unready' | 'degraded'; why: string; conditions: KeptCondition[]; isExplained: boolean };

const summaries = ['Ready', 'Available', 'Succeeded', 'Complete', 'Completed'];
const good =
  /(Ready|Available|Synced|Reconciled|Succe(eded|ss|ssful)|Healthy|Accepted|Programmed|Resolved\w*|Valid|Installed|Deployed|Provisioned|Established|Released)$/;
const bad = /(Stalled|Degraded|Failed|Failure|Error|Invalid\w*|NotReady|Unhealthy|Unavailable)$/;
const busy = /^(Reconciling|Progressing)$/;

const goodPhase =
  /^(ready|running|active|available|healthy|succe\w+|complete\w*|bound|deployed|installed|applied|created|synced|ok|green|done)$|healthy state/i;
const badPhase = /fail|error|degrad|invalid|unhealthy|not ?ready|unavailable|reject|stall|^red$/i;
const busyPhase =
  /pending|waiting|creating|provisioning|initiali[sz]ing|installing|deploying|starting|reconciling|progress|updating|upgrading|setting up/i;

const saysFailure = ({ reason = '', message = '' }: KeptCondition): boolean =>
  /fail|error|invalid|unsupported|not ?(found|supported|allowed)|cannot|can't|unable|denied|forbidden|missing|must|exceed|conflict|unknown/i.test(
    `${reason} ${message}`,
  );

const isNegated = (word: string): boolean => /^No[A-Z]/.test(word);

export function standingOf({ conditions: all, phase = '', hasStatus, isStale }: ResourceState): Standing {
  // Some controllers append to the list, so the last of a type counts.
  const conditions = [...new Map(all.map((each) => [each.type, each])).values()];
  const isBad = ({ type }: KeptCondition) => bad.test(type) && !/^No(?!t(Ready))/.test(type);
  const summary = summaries.map((type) => conditions.find((each) => each.type === type)).find(Boolean);
  const complaints = conditions.filter((each) => isBad(each) && each.status === 'True');
  const lacking = conditions.filter((each) => !isBad(each) && good.test(each.type) && each.status !== 'True');
  const said = (is: 'unready' | 'degraded', headline: string, telling: KeptCondition[]): Standing => {
    // The most specific first: a summary often only says that something else is not ready.
    const ordered = telling.toSorted(
      (a, b) =>
        Number(saysFailure(b)) - Number(saysFailure(a)) || Number(Boolean(b.message)) - Number(Boolean(a.message)),
    );
    const why = `${headline}${ordered[0] ? `: ${conditionText(ordered[0])}` : ''}`;
    return {
      is,
      why,
      conditions: ordered,
      isExplained: ordered.some((each) => saysFailure(each) && Boolean(each.message)),
    };
  };

  const working = conditions.filter(({ type, status }) => busy.test(type) && status === 'True');
  // `NoWarnings=False` is no fault, and neither is `Conflicted=False (NoConflicts)`.
  const others = conditions.filter(
    (each) =>
      each.status === 'False' && !isBad(each) && saysFailure(each) && ![each.type, each.reason ?? ''].some(isNegated),
  );
  const unmet = summary && summary.status !== 'True' ? [summary] : [];
  const telling = [...new Set([...complaints, ...unmet, ...lacking, ...others])];
  const stale =
    hasStatus && conditions.length > 0 ? 'has not been reconciled since it was changed' : 'has not been reconciled';

  if (badPhase.test(phase)) return said('unready', `is in the phase ${phase}`, telling);
  if (summary?.status === 'True') {
    // These two say that it is not done, whatever else holds: https://github.com/kubernetes-sigs/cli-utils/tree/master/pkg/kstatus
    const overruling = [...complaints, ...working].filter(({ type }) => type === 'Stalled' || type === 'Reconciling');
    if (overruling.length > 0) return said('unready', 'is not ready', overruling);
    if (isStale) return said('unready', stale, []);
    const failing = [...complaints, ...lacking.filter(saysFailure)];
    return failing.length > 0 ? said('degraded', 'reports a fault', failing) : { is: 'ready' };
  }
  if (busyPhase.test(phase) && !goodPhase.test(phase)) return said('unready', `is in the phase ${phase}`, telling);
  if (telling.length > 0) return said('unready', 'is not ready', telling);
  if (isStale) return said('unready', stale, []);
  const isGood = goodPhase.test(phase) || conditions.some((each) => good.test(each.type) && !isBad(each));
  // A Deployment's `Progressing` stays true for good, and others copy that.
  const undone = working.filter(({ type }) => !isGood || type === 'Reconciling');
  if (undone.length > 0) return said('unready', 'is not ready', undone);
  return { is: isGood ? 'ready' : hasStatus ? 'unknown' : 'blank' };
}
