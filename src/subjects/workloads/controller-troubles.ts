import type { Recording } from '../../recording/recording.ts';
import { eventEvidence, eventsAbout, seenEvents } from '../events/event-index.ts';
import { conditionText, episodesOf, type Episode } from '../facts.ts';
import { overlap, partsOf, type Trouble } from '../trouble.ts';
import type { ControllerState } from './controller-source.ts';
import { podsOfWorkload, seenControllers, workloadOf } from './workload-index.ts';

/** What is wrong with a workload and shows in none of its pods, most often that they could not be made. */
export function controllerTroubles(recording: Recording, ofPods: Trouble[]): Trouble[] {
  const known = Map.groupBy(ofPods, ({ subject }) => subject);
  const refusals = seenEvents(recording).filter(({ reason }) => reason === 'FailedCreate');
  return seenControllers(recording).flatMap((life) =>
    episodesOf(life, ({ lack }) => lack).flatMap((episode): Trouble[] => {
      const { state, since, until, isFirst } = episode;
      const subject = workloadOf(life);
      const common = {
        subject,
        since,
        until,
        weight: 'blocking',
        wasNeverReady: isFirst && until === Infinity,
      } as const;
      const event = refusals.findLast((each) => isAbout(each.subject, state.subject) && overlap(each, episode, 2000));
      const failure = state.conditions.find(({ type }) => type === 'ReplicaFailure');
      const wasLetIn =
        event &&
        podsOfWorkload(recording, subject).some(({ first }) => first.at > event.until + 1000 && first.at <= until);
      const refusal = failure?.message ?? (wasLetIn ? undefined : event?.message);
      if (refusal) {
        const evidence = event ? [eventEvidence(event)] : [{ source: 'status' as const, at: since, text: refusal }];
        // The controller doubles its pause, so it may wait as long again as it has been refused.
        const backOff = Math.max(30_000, (event?.until ?? since) - since);
        return [
          {
            ...common,
            reason: 'pods-refused',
            message: `cannot create its pods: ${reasonIn(refusal)}`,
            brief: 'cannot create its pods',
            evidence,
            clues: [{ text: refusal }],
            backOff,
          },
        ];
      }
      const lasting = known.get(subject)?.filter((each) => overlap(each, episode) && each.until >= until - 5000) ?? [];
      const [failed] = state.conditions;
      // That a Job ran out of time is news, since its pods only looked unfinished.
      if (lasting.length > 0 && failed?.reason !== 'DeadlineExceeded') return [];
      if (
        subject !== state.subject &&
        podsOfWorkload(recording, subject).some(({ last }) => last.at > since && last.state.phase === 'Succeeded')
      )
        return [];
      return [
        {
          ...common,
          ...lackOf(recording, episode),
          // It may be meant to stay so.
          weight: state.lack === 'is suspended' ? 'harmless' : 'blocking',
          needs: [subject],
          explains: ({ subject: other, isTransitional }) => other !== subject || Boolean(failed && isTransitional),
        },
      ];
    }),
  );
}

/** Without the controller's preamble, which with long names would leave no room for the reason. */
export const reasonIn = (refusal: string): string =>
  refusal.replace(
    /^(\(combined from similar events\): )?(Error creating: |[Cc]reate Pod .*? error: )?(pods "[^"]*" is forbidden: |Internal error occurred: )?/,
    '',
  );

/** A Deployment's Events are its ReplicaSets', which add a hash to its name. */
const isAbout = (eventSubject: string, subject: string): boolean =>
  eventSubject === subject || eventSubject.replace(/\/replicaset\/(.*)-\w+$/, '/deployment/$1') === subject;

function lackOf(recording: Recording, episode: Episode<ControllerState, string>) {
  const { state, fault, since } = episode;
  const [failed] = state.conditions;
  const warning = eventsAbout(recording, state, episode).findLast(({ isWarning }) => isWarning);
  return {
    reason: failed ? 'job-failed' : partsOf(state.subject).kind === 'job' ? 'unfinished' : 'incomplete-rollout',
    message: failed
      ? `${fault} with ${failed.reason}: ${failed.message}`
      : `${fault}${warning ? `: ${warning.message}` : ''}`,
    evidence: failed
      ? [{ source: 'status' as const, at: since, text: conditionText(failed) }]
      : warning
        ? [eventEvidence(warning)]
        : [],
    isTransitional: !failed,
  };
}
