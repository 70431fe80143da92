import { livesOf, type Life } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { beginningOf } from '../facts.ts';
import { requestDigests, targetSubject } from '../requests/request-index.ts';
import type { Subject } from '../subject.ts';
import { partsOf, type Thing, type Trouble } from '../trouble.ts';
import { revisions, type Revision } from './release-source.ts';
import { templates } from './template-source.ts';

/** Helm's releases. One that failed points at what it was waiting for. */
export const helm: Subject = { sources: [revisions, templates], things, troubles };

const byRelease = perRecording((recording) =>
  Map.groupBy(livesOf(recording, revisions), ({ first }) => first.state.subject),
);

const reached = ({ sightings }: Life<Revision>, status: RegExp) =>
  sightings.find(({ state }) => status.test(state.status));

function things(recording: Recording): Thing[] {
  return [...byRelease(recording)].flatMap(([subject, lives]) => {
    // A name is free again once its release has been uninstalled.
    const installs = lives.filter(
      ({ first }, index) => index === 0 || first.state.revision <= (lives[index - 1]?.first.state.revision ?? 0),
    );
    return installs.map((install, index) => {
      const next = installs[index + 1];
      const last = (next ? lives[lives.indexOf(next) - 1] : lives.at(-1)) ?? install;
      return {
        subject,
        since: beginningOf(install),
        until: last.gone?.at ?? Infinity,
        deletedAt: reached(last, /^uninstall/)?.at ?? last.gone?.at,
      };
    });
  });
}

function troubles(recording: Recording): Trouble[] {
  return [...byRelease(recording)].flatMap(([subject, lives]) =>
    lives.flatMap((life, index): Trouble[] => {
      const failure = reached(life, /^failed/);
      const isDone = reached(life, /^(deployed|superseded)/) && !failure;
      // A rollback undoes the attempt, and mends nothing.
      const retries = lives.slice(index + 1).filter((later) => !reached(later, /^pending-rollback/));
      if (isDone || retries.length > 0 || (!failure && !reached(life, /^pending/))) return [];
      const action =
        reached(life, /^pending/)?.state.status.slice('pending-'.length) ??
        (life.first.state.revision > 1 ? 'upgrade' : 'install');
      const [since, failedAt] = [beginningOf(life), (failure ?? reached(life, /^uninstall/))?.at];
      const until = failedAt ?? Infinity;
      const refused = requestDigests(recording).flatMap((each) =>
        each.type === 'refusal' &&
        /^helm/i.test(each.by.program) &&
        each.lastAt >= since &&
        each.firstAt <= until &&
        [undefined, partsOf(subject).namespace].includes(each.namespace)
          ? targetSubject(recording, each)
          : [],
      );
      const brief = failedAt === undefined ? `has not finished its ${action}` : `failed its ${action}`;
      return [
        {
          subject,
          reason: 'helm-release-failed',
          message: `${brief}, and nothing that was seen of its objects explains that`,
          brief,
          since,
          until,
          failedAt,
          weight: 'blocking',
          isTransitional: failedAt === undefined,
          isUnexplained: true,
          evidence: [
            {
              source: 'status',
              at: failedAt ?? since,
              text: `revision ${life.first.state.revision} is ${(failure ?? life.last).state.status}`,
            },
          ],
          needs: refused,
          needsOwned: true,
        },
      ];
    }),
  );
}
