import type { Cause } from '../base/cause.ts';
import { shortened } from '../base/text.ts';
import type { Lineage } from '../subjects/lineage.ts';
import { partsOf } from '../subjects/trouble.ts';
import { failedTest } from './failed-tests.ts';
import type { Root } from './order.ts';
import { isLive } from './settle.ts';

const most = { evidence: 12, message: 700, victimMessage: 200 };

export function causeOf({ trouble, victims, isActive, isMinor, beside }: Root, lineage: Lineage): Cause {
  const { subject, reason, remedy, field, since, until } = trouble;
  // Of an active cause, what has since come good is no victim any more.
  const tests = victims.filter((each) => each.reason === failedTest);
  const lasting = victims
    .filter((each) => !tests.includes(each))
    .filter((each) => !isActive || each.ending !== 'over' || each.until >= until - 5000);
  const gravestFirst = (a: typeof trouble, b: typeof trouble) =>
    Number(b.weight === 'blocking') - Number(a.weight === 'blocking');
  const bySubject = Map.groupBy(lasting, (each) => each.subject);
  const own = bySubject.get(subject)?.sort(gravestFirst) ?? [];
  bySubject.delete(subject);

  const ancestry = lineage.ancestry(subject, since);
  const blamed = lasting.find(({ failedAt }) => failedAt !== undefined)?.subject;
  const releaseOf = (each: string) =>
    lineage
      .ancestry(each, since + 2000)
      .flatMap((thing) =>
        partsOf(thing.subject).kind === 'namespace' && thing.subject !== each ? [] : (lineage.releaseOf(thing) ?? []),
      )[0];
  // What was never made belongs to the release that needs it.
  const release = ancestry.some((thing) => thing.subject === subject)
    ? releaseOf(subject)
    : (releaseOf(lasting[0]?.subject ?? '') ?? blamed);
  const hook = ancestry.find((thing) => thing.hook)?.hook;
  const releaseName = release && `${partsOf(release).namespace}/${partsOf(release).name}`;
  const ofHelm =
    releaseName && release !== subject
      ? ` (${hook ? `a ${hook} hook of the` : 'in the'} Helm release ${releaseName})`
      : '';
  const effect = own.find((each) => each.weight === 'blocking' && isLive(each));

  const evidence = [trouble, ...own, ...beside, ...lasting.slice(0, 1)].flatMap((each) => each.evidence);
  return {
    reason,
    subject,
    active: isActive,
    message:
      shortened(`it ${trouble.message}${effect ? `. So it ${effect.brief ?? effect.message}` : ''}`, most.message) +
      ofHelm,
    remedy,
    victims: [...bySubject].flatMap(([subject, troubles]) =>
      troubles
        .sort(gravestFirst)
        .slice(0, 1)
        .map(({ brief, message }) => ({ subject, message: shortened(brief ?? message, most.victimMessage) })),
    ),
    evidence: [...new Map(evidence.map((each) => [each.text, { ...each, at: each.at ?? since }])).values()].slice(
      0,
      most.evidence,
    ),
    since,
    until,
    release: releaseName,
    field,
    isMinor,
    failedTests: tests.length > 0 ? tests.map(({ subject, until }) => ({ subject, until })) : undefined,
  };
}
