import { beginningsOf, partsOf } from '../../base/subject.ts';
import { hostOf } from '../../history/logs/hosts.ts';
import { conditionText } from '../../readiness/verdict.ts';
import { indexed, type Recording } from '../../recording/recording.ts';
import type { Analyser } from '../analyser.ts';
import { isLack, linksTo, problemsIn, type Link, type Problem } from '../problem.ts';
import { customResourcesOf, definitionsOf, resourceProblems } from './resource-problems.ts';

/** CRDs, and the objects of each. */
export const customResources: Analyser = {
  name: 'custom resources',
  problems: (recording) => [...resourceProblems(recording), ...definitionProblems(recording)],
  links: (recording, problem) => [namedResources, failedConversions, makers].flatMap((of) => of(recording, problem)),
};

const definitionProblems = (recording: Recording): Problem[] =>
  problemsIn(
    definitionsOf(recording),
    ({ status }) => status?.conditions?.find(({ type, status }) => type === 'NamesAccepted' && status === 'False'),
    ({ fault }) => ({
      reason: 'crd-not-established',
      message: `is not served: ${conditionText(fault)}`,
      seen: [conditionText(fault)],
    }),
  );

const byName = indexed(customResourcesOf, ({ name }) => [name]);
const definitionsFor = indexed(definitionsOf, ({ last }) => [last.state.spec.group, last.state.spec.names.kind]);
const byPath = indexed(customResourcesOf, ({ namespace, name }) => [namespace, name]);

/** An error that a controller logs about an object is told with that object. One that waits for another names it too. */
function namedResources(recording: Recording, { object, reason, clues = [] }: Problem): Link[] {
  const home = partsOf(object.subject).namespace;
  return clues.flatMap(({ text, names = [] }) => {
    const reconciled = names.flatMap((each) =>
      each.includes('/') ? byPath(recording, ...each.split('/')) : byName(recording, each),
    );
    const words = reason.startsWith('resource-not-ready') ? (text.match(/[a-z\d][a-z\d.-]*[a-z\d]/g) ?? []) : [];
    const mentioned = words
      .flatMap((word) => [...new Set([home, undefined])].flatMap((scope) => byPath(recording, scope, word)))
      .filter(({ uid, kind }) => uid !== object.uid && text.toLowerCase().includes(kind.toLowerCase()));
    return linksTo('about', [...reconciled, ...mentioned]);
  });
}

function makers(recording: Recording, problem: Problem): Link[] {
  if (!isLack(problem)) return [];
  const { namespace, name } = partsOf(problem.object.subject);
  const namesakes = beginningsOf(name).flatMap((each) => byPath(recording, namespace, each));
  return linksTo('makes', namesakes);
}

function failedConversions(recording: Recording, { clues = [], evidence }: Problem): Link[] {
  return clues.flatMap(({ text }): Link | [] => {
    const [, group, kind, why = ''] = /conversion webhook for ([\w.-]+)\/\w+, Kind=(\w+) (.*)/.exec(text) ?? [];
    const definition = definitionsFor(recording, group, kind).at(-1);
    if (!definition) return [];
    const converter = definition.last.state.spec.conversion?.webhook?.clientConfig?.service;
    return {
      type: 'calls',
      implies: {
        object: definition.ref,
        reason: 'conversion-fails',
        message: `cannot be read or written in every version: its conversion webhook ${why}`,
        brief: 'has a conversion webhook that fails',
        field: { key: 'conversion' },
        evidence: evidence.filter((each) => each.text.includes(why)),
        clues: converter ? [{ text: `conversion webhook ${why}`, hosts: [hostOf(converter)], isCertain: true }] : [],
      },
    };
  });
}
