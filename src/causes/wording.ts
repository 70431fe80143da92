import { linkTypes } from '../analysers/link-types.ts';
import { isLack, wordsOf } from '../analysers/problem.ts';
import { publishedReason, traitsOf } from '../analysers/reasons.ts';
import { remedyFor } from '../analysers/remedies.ts';
import type { Cause } from '../base/cause.ts';
import { oneLine } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import type { Differences } from '../baseline/differences.ts';
import { hookOrder } from '../history/hooks.ts';
import { ancestry, hookOf, objectWith, releaseOf } from '../history/lineage.ts';
import type { Ref, Tracked } from '../history/objects.ts';
import type { Recording } from '../recording/recording.ts';
import type { Root } from './order.ts';
import { isFailure, isLive, type Settled } from './settle.ts';

const most = { evidence: 12, message: 700, victimMessage: 200, evidenceText: 1000 };

const blocks = (problem: Settled): boolean => traitsOf(problem).impact === 'blocks';

export function causeOf(recording: Recording, root: Root, isBlamed: boolean, differences?: Differences): Cause {
  const { problem, victims, failures, isActive, beside } = root;
  const { object, remedy, field, since, until } = problem;
  // Of an active cause, what has since resolved itself is no victim any more.
  const lasting = [...victims.keys()].filter(
    (each) => !each.failure && (!isActive || isFailure(each) || each.ending !== 'over' || each.until >= until - 5000),
  );
  const bySubject = Map.groupBy(lasting, (each) => each.object.subject);
  const own = bySubject.get(object.subject) ?? [];
  bySubject.delete(object.subject);

  const holders = (ref: Ref) =>
    ancestry(recording, ref, since).filter(({ kind, uid }) => kind !== 'Namespace' || uid === ref.uid);
  const releaseAround = (ref?: Ref): Tracked | undefined =>
    ref && holders(ref).flatMap((each) => releaseOf(recording, each) ?? [])[0];
  // What was never made belongs to the release that needs it.
  const release = objectWith(recording, object.uid)
    ? releaseAround(object)
    : (releaseAround(lasting[0]?.object) ?? objectWith(recording, lasting.find(isFailure)?.object.uid));
  const hook = holders(object).map(hookOf).find(Boolean);
  const releaseName = release && `${release.namespace}/${release.name}`;
  // Its namespace has been named already.
  const shownRelease = release && object.subject.startsWith(`${release.namespace}/`) ? release.name : releaseName;
  const ofHelm = release ? ` (${hook ? `a ${hook} hook of the` : 'in the'} Helm release ${shownRelease})` : '';
  const mayLack = isLack(problem) || problem.evidence.some(({ source }) => source === 'log');
  const order = release && mayLack && hookOrder(recording, release.ref, object, lasting[0]?.object);
  const effect = own.find((each) => blocks(each) && isLive(each));

  const others = beside.filter(({ reason }) => !reason.startsWith('repeated-error'));
  const evidence = [problem, ...own, ...others, ...lasting.slice(0, 1)]
    .flatMap((each) => each.evidence)
    .concat(differences?.evidence ?? [])
    .map((each) => ({ ...each, text: oneLine(each.text, most.evidenceText), at: each.at ?? since }));
  const failed = failures.flatMap((each) => {
    const { name = '', sort = 'wait' } = each.failure ?? {};
    return sort === 'wait' ? [] : { name, until: each.until, isGuess: victims.get(each) === 'applied' };
  });
  const gaveUpAt = Math.max(...failures.map(({ until }) => until));
  const isLate = problem.ending === 'over' && failures.length > 0 && until > gaveUpAt + 100;
  const recovery = isLate && blocks(problem) && !isFailure(problem) && !objectWith(recording, object.uid)?.deletedAt;
  const sequel = recovery
    ? `. That resolved itself ${formatDuration(until - gaveUpAt)} after the wait had timed out`
    : '';
  return {
    reason: publishedReason(problem),
    subject: object.subject,
    uid: object.uid,
    active: isActive,
    isBlamed,
    isOngoing: problem.ending === 'open',
    message:
      oneLine(`it ${problem.message}${effect ? `. So it ${effect.brief ?? effect.message}` : ''}`, most.message) +
      sequel +
      ofHelm +
      (order ? `. ${order}` : '') +
      (differences?.sentences.map((each) => `. ${oneLine(each, most.message)}`).join('') ?? ''),
    remedy: remedy ?? remedyFor(wordsOf(problem)),
    victims: [...bySubject].flatMap(([subject, all]) => {
      const victim = all.find(blocks) ?? all[0];
      const type = victim && victims.get(victim);
      if (!victim || !type) return [];
      const message = oneLine(victim.brief ?? victim.message, most.victimMessage);
      return { subject, message, link: linkTypes[type].sentence, since: victim.since };
    }),
    evidence: [...new Map(evidence.map((each) => [each.text, each])).values()].slice(0, most.evidence),
    since,
    until,
    release: releaseName,
    field: field ?? differences?.field,
    failures: failed.length > 0 ? failed : undefined,
  };
}
