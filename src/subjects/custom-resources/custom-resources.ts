import { livesOf, statesOf } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { awaitedOf, conditionText, episodesOf, thingOf, thingsOf } from '../facts.ts';
import { hostOf } from '../services/service-source.ts';
import type { Subject } from '../subject.ts';
import { partsOf, type Awaited, type Implied, type Trouble } from '../trouble.ts';
import { seenResources } from './controllers.ts';
import { definitions } from './definition-source.ts';
import { customResources as source } from './resource-source.ts';
import { resourceTroubles } from './resource-troubles.ts';
import { standingOf } from './standing.ts';

/** CRDs, and the objects of each. */
export const customResources: Subject = {
  sources: [definitions, source],
  things: (recording) => [...thingsOf(recording, definitions), ...seenResources(recording).map(thingOf)],
  troubles: (recording) => [...resourceTroubles(recording), ...definitionTroubles(recording)],
  awaited: (recording) => [
    ...awaitedOf(recording, definitions, ({ version }) => !version && 'is not established'),
    ...awaitedResources(recording),
  ],
  dependencies: (recording, trouble) => [
    ...namedResources(recording, trouble),
    ...failedConversions(recording, trouble),
  ],
  unread: (recording) =>
    livesOf(recording, source).flatMap(({ uid, last: { state }, gone }) =>
      'unreadable' in state && !gone && !recording.clusterDeleted ? `${uid}: ${state.unreadable}` : [],
    ),
};

const timeForConditions = 60_000;

function awaitedResources(recording: Recording): Awaited[] {
  const declaring = new Set(
    statesOf(recording, definitions).flatMap(({ resource, group, declaresConditions }) =>
      declaresConditions ? `${resource}.${group}` : [],
    ),
  );
  return seenResources(recording).flatMap(({ last: { state }, gone }): Awaited[] => {
    const { subject, deleting, conditions, resource, group } = state;
    const standing = standingOf(state);
    if (gone || (!deleting && (standing.is === 'ready' || standing.is === 'degraded'))) return [];
    if (state.isStatic && !deleting) return [{ subject, why: 'never gets a status', isSkipped: true }];
    if (deleting || 'why' in standing)
      return [{ subject, why: 'why' in standing && !deleting ? standing.why : 'is being deleted' }];
    // Some have conditions only for their faults, as an Application of Argo CD does.
    const isNew = !state.hasStatus || recording.endedAt - state.createdAt < timeForConditions;
    if (conditions.length === 0 && isNew && declaring.has(`${resource}.${group}`))
      return [{ subject, why: 'has no conditions yet' }];
    const why =
      standing.is === 'blank'
        ? 'has no status, and its CRD declares no conditions'
        : 'has a status that cannot be interpreted';
    return [{ subject, why, isSkipped: true }];
  });
}

function definitionTroubles(recording: Recording): Trouble[] {
  return livesOf(recording, definitions)
    .flatMap((life) => episodesOf(life, ({ conditions }) => conditions[0]))
    .map(({ state, fault, since, until }) => ({
      subject: state.subject,
      reason: 'crd-not-established',
      message: `is not served: ${conditionText(fault)}`,
      since,
      until,
      weight: 'blocking',
      evidence: [{ source: 'status', at: since, text: conditionText(fault) }],
    }));
}

const byName = perRecording((recording) =>
  Map.groupBy(
    new Set(seenResources(recording).map(({ first }) => first.state.subject)),
    (subject) => partsOf(subject).name,
  ),
);

/** An error that a controller logs about an object is told with that object. One that waits for another names it too. */
function namedResources(recording: Recording, { subject, clues = [], needsOwned }: Trouble): string[] {
  const home = partsOf(subject).namespace;
  return clues.flatMap(({ text, names = [] }) => {
    const reconciled = names.flatMap((each) => {
      const [name = '', namespace] = each.split('/').reverse();
      return (
        byName(recording)
          .get(name)
          ?.filter((other) => [undefined, partsOf(other).namespace].includes(namespace)) ?? []
      );
    });
    const words = needsOwned ? (text.match(/[a-z\d][a-z\d.-]*[a-z\d]/g) ?? []) : [];
    const mentioned = words
      .flatMap((word) => byName(recording).get(word) ?? [])
      .filter((other) => {
        const { namespace = home, kind } = partsOf(other);
        return other !== subject && namespace === home && text.toLowerCase().includes(kind);
      });
    return [...reconciled, ...mentioned];
  });
}

function failedConversions(recording: Recording, { clues = [], evidence }: Trouble): Implied[] {
  return clues.flatMap(({ text }) => {
    const [, group, kind, why = ''] = /conversion webhook for ([\w.-]+)\/\w+, Kind=(\w+) (.*)/.exec(text) ?? [];
    const definition =
      group &&
      livesOf(recording, definitions).findLast(({ last }) => last.state.group === group && last.state.kind === kind);
    if (!definition) return [];
    const { subject, converter } = definition.last.state;
    return {
      subject,
      reason: 'conversion-fails',
      message: `cannot be read or written in every version: its conversion webhook ${why}`,
      brief: 'has a conversion webhook that fails',
      field: { key: 'conversion' },
      evidence: evidence.filter((each) => each.text.includes(why)),
      clues: converter ? [{ text: `conversion webhook ${why}`, hosts: [hostOf(converter)], isCertain: true }] : [],
    };
  });
}

/** How each stood last, or before its deletion, as lines. */
export const resourceConditions = (recording: Recording): string[] =>
  seenResources(recording).flatMap(({ sightings, last, gone }) => {
    const { subject, phase, conditions, hasStatus } = (sightings.findLast(({ state }) => !state.deleting) ?? last)
      .state;
    const said = [
      ...(phase ? [`phase: ${phase}`] : []),
      ...conditions.map(conditionText),
      ...(hasStatus ? [] : ['no status']),
    ];
    return [
      `${subject}${gone ? ' (deleted)' : last.state.deleting ? ' (being deleted)' : ''}`,
      ...said.map((line) => `  ${line}`),
    ];
  });
