import { livesOf } from '../../recording/lives.ts';
import { perRecording, type Recording } from '../../recording/recording.ts';
import { conditionText, episodesOf, thingOf, thingsOf } from '../facts.ts';
import { hostOf } from '../services/service-source.ts';
import type { Subject } from '../subject.ts';
import { partsOf, type Implied, type Trouble } from '../trouble.ts';
import { seenResources } from './controllers.ts';
import { definitions } from './definition-source.ts';
import { customResources as source } from './resource-source.ts';
import { resourceTroubles } from './resource-troubles.ts';

/** CRDs, and the objects of each. */
export const customResources: Subject = {
  sources: [definitions, source],
  things: (recording) => [...thingsOf(recording, definitions), ...seenResources(recording).map(thingOf)],
  troubles: (recording) => [...resourceTroubles(recording), ...definitionTroubles(recording)],
  dependencies: (recording, trouble) => [
    ...namedResources(recording, trouble),
    ...failedConversions(recording, trouble),
  ],
  unread: (recording) =>
    livesOf(recording, source).flatMap(({ uid, last: { state }, gone }) =>
      'unreadable' in state && !gone && !recording.clusterDeleted ? `${uid}: ${state.unreadable}` : [],
    ),
};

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
