import { isDeepStrictEqual } from 'node:util';
import type { Link } from '../analysers/problem.ts';
import { ranked } from '../base/choice.ts';
import { isFields, leavesOf } from '../base/json-fields.ts';
import { isIn, shortSubject } from '../base/subject.ts';
import { listed, oneLine } from '../base/text.ts';
import { formatDuration } from '../base/time.ts';
import { errorsAbout, linesAbout } from '../history/controllers.ts';
import { seenEvents } from '../history/events.ts';
import { objectWith } from '../history/lineage.ts';
import { logEvidence, quoted } from '../history/logs/logs.ts';
import type { Tracked } from '../history/objects.ts';
import {
  isKubernetes,
  requestsAbout,
  requestsOf,
  resourceOf,
  senderOf,
  targetOf,
  watchLead,
} from '../history/requests/requests.ts';
import { overlap, skew, type Span } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { conditionsIn } from '../readiness/conditions.ts';
import { statusOf } from '../readiness/expectation.ts';
import { readinessOf } from '../readiness/readiness.ts';
import { conditionText } from '../readiness/verdict.ts';
import { stateAt, type Sighting } from '../recording/lives.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import { describeWrites, isChange, localOperators } from './job-requests.ts';
import { certainWait, isOfEvents, isUnrecorded, objectsUnder, selectorOf } from './looks.ts';
import type { Scene } from './scene.ts';
import {
  describeChange,
  describeValue,
  expectedError,
  fieldsNamedIn,
  isStatus,
  mayBeAboutStatus,
  valueAt,
} from './values.ts';

/** For a failure that no problem explains: who last wrote the object, what changed, and what its controller said. */
export function lastWriter(recording: Recording, scene: Scene, testMessage: string): Link {
  const { ref, object, look, writes, answers, until, since } = scene;
  const last = writes.at(-1);
  const written = last && objectWith(recording, targetOf(recording, last, last.at).uid);
  const concerned = [object, written].filter((each) => each !== undefined);
  const span = { since: last?.at ?? since, until };
  const error = concerned.flatMap((each) => errorsAbout(recording, each, span)).at(-1);
  const lines = concerned.flatMap((each) => linesAbout(recording, each, span).slice(-2)).map(({ line }) => line);
  // A controller that has gone on after one error has only met a race, as with its own cache.
  const isOvercome = error && error.line.count < 3 && [...lines, ...answers].some(({ at }) => at > error.line.at + 5);
  const versions = object?.sightings.filter(({ at }) => at <= until + 100) ?? [];
  const version = versions.at(-1);
  const isOwnStatus = object && isCustomKind(object.resource) && mayBeAboutStatus(testMessage);
  const conditions = version && isOwnStatus ? faultyConditions(version.state) : undefined;
  const named = (version ? fieldsNamedIn(testMessage, version.state) : []).filter(
    ({ path }) => !(conditions && path.startsWith('status.conditions')),
  );
  // A status follows from what was asked for.
  const asked = named.filter(({ path }) => !isStatus(path));
  const fields = asked.length > 0 ? asked : named;
  const [field] = fields;
  const values = listed(
    fields.map(({ path, value }) => (value === undefined ? `no ${path}` : `${path} ${describeValue(namesIn(value))}`)),
  );
  const history =
    object && version ? lastChange(recording, scene, object, versions, fields) : absence(recording, scene);
  const isUnready =
    version && mayBeAboutStatus(testMessage) && readinessOf(version.state).is === 'not-yet' && !conditions;
  const verdict = isUnready ? 'It was not ready yet' : !error && 'No error about it was logged';
  const isAccepted = isWrite(look.request) && expectedError(testMessage);
  const sentences = [
    values || conditions ? `has ${[values, conditions].filter(Boolean).join(', and ')}. It ${history}` : history,
    isAccepted && 'The test expected an error, but no webhook or validation refused that write',
    last && undoing(last, written),
    written && written !== object && mayBeAboutStatus(testMessage) && faultOf(written, look),
    error && !isOvercome && `${shortSubject(error.workload.subject)} logs ${quoted(error.line.text)}`,
    ...(isWrite(look.request) ? [] : [answerOf(recording, scene), verdict]),
  ];
  const evidence = [...(error ? [error.line] : []), ...lines].map(logEvidence);
  const blamed =
    typeof field?.value !== 'string' && typeof field?.value !== 'number'
      ? undefined
      : { key: field.path.replace(/.*\./, ''), value: String(field.value) };
  return {
    type: 'asserted',
    implies: {
      object: ref,
      reason: 'not-as-asserted',
      message: sentences.filter(Boolean).join('. '),
      evidence,
      field: blamed,
    },
  };
}

/** All of a custom resource's, where one of them reports a fault. That one comes first, with its message. */
function faultyConditions(version: KubeObject): string | undefined {
  const [fault] = readinessOf(version).conditions ?? [];
  if (!fault) return undefined;
  const others = conditionsIn(statusOf(version).conditions).flatMap((each) =>
    each.type === fault.type ? [] : conditionText({ ...each, message: undefined }),
  );
  return `the condition ${oneLine(conditionText(fault), 300)}${others.length > 0 ? ` (beside ${listed(others)})` : ''}`;
}

/** The resource that the test wrote may say why its controller did not get to the object. */
function faultOf(written: Tracked, { since, until }: Span): string | undefined {
  // After a short wait it may only be on its way.
  const version = isCustomKind(written.resource) && until - since >= certainWait ? stateAt(written, until) : undefined;
  const [fault] = (version && readinessOf(version).conditions) ?? [];
  return fault && `${shortSubject(written.ref.subject)} then had ${oneLine(conditionText(fault), 300)}`;
}

/** Many a webhook adds its defaults to each write, which is news only where nothing is left of that. */
function undoing({ at, code, mutatedBy }: Sent, written?: Tracked): string | undefined {
  const [before, after] = [at - 500, at + skew].map((time) => written && stateAt(written, time));
  if (code !== 200 || !mutatedBy || !before || !after) return undefined;
  const asked = (state: KubeObject) => [...leavesOf(state)].filter(([path]) => !isStatus(path));
  return isDeepStrictEqual(asked(before), asked(after))
    ? `The write of the test changed nothing, once the webhook ${listed(mutatedBy)} had altered it`
    : undefined;
}

/** A list such as that of containers is too long to quote. */
function namesIn(value: unknown): unknown {
  const names = Array.isArray(value) ? value.map((item) => isFields(item) && item.name) : [];
  return names.length > 0 && names.every(Boolean) ? names : value;
}

function whoSent(recording: Recording, request: Sent): string {
  const workload = senderOf(recording, request);
  if (workload) return shortSubject(workload.subject);
  if (localOperators(recording).has(request.by.program)) return request.by.program;
  return isKubernetes(request.by) ? 'Kubernetes' : 'the test';
}

/** The last of the versions that changed one of the fields, or the last of all where none is named. */
function lastChange(
  recording: Recording,
  { writes, since, ref }: Scene,
  object: Tracked,
  versions: Sighting<KubeObject>[],
  fields: { path: string }[],
): string {
  const valuesIn = (index: number) => fields.map(({ path }) => valueAt(versions[index]?.state, path));
  const index = versions.findLastIndex(
    (_, index) => index === 0 || fields.length === 0 || !isDeepStrictEqual(valuesIn(index - 1), valuesIn(index)),
  );
  const [before, version = object.first] = [versions[index - 1], versions[index]];
  // The log and the watch tell of one write at nearly the same time. The log lacks those of the control plane.
  const distance = ({ at }: Sent) => Math.abs(at - version.at);
  const [request] = (/^kube(let|-)/.test(version.writer ?? '') ? [] : requestsAbout(recording, object))
    .filter((each) => isChange(each) && (distance(each) < 500 || (!before && each.code === 201)))
    .sort((a, b) => distance(a) - distance(b));
  const sender = request ? whoSent(recording, request) : (version.writer ?? 'Kubernetes');
  const writer = sender === 'the test' && version.at < since ? 'the job' : sender;
  const who = `${before ? (fields.length > 0 ? 'made so' : 'last changed') : 'created'} by ${writer}`;
  const what = before && fields.length === 0 ? `${who} (${describeChange(before.state, version.state)})` : who;
  const last = writes.at(-1);
  if (!last || (request && request.at === last.at)) return `was ${what}, and stayed so`;
  const stayed = fields.length > 0 ? 'stayed so' : 'was neither changed nor deleted';
  return last.at > version.at
    ? `${stayed} after the test ${describeWrites(recording, [last], ref)}. It had been ${who} ${formatDuration(last.at - version.at)} earlier`
    : `was ${what} ${formatDuration(version.at - last.at)} after the test ${describeWrites(recording, [last], ref)}, and stayed so`;
}

/** What is made for an object is usually named after it. */
const triggerOf = ({ look, writes, object }: Scene): Sent | undefined =>
  writes.findLast(({ name }) => !object && name && look.request.name?.includes(name)) ?? writes.at(-1);

function absence(recording: Recording, scene: Scene): string {
  const { look, since, until, ref } = scene;
  if (isOfEvents(look)) return eventsSeen(recording, scene);
  if (isUnrecorded(recording, look)) {
    if (look.request.code === 404) return 'was not found when the test last looked';
    return `was ${look.request.name ? 'there' : 'listed'}, but is not recorded, so what the test saw is not known`;
  }
  const last = triggerOf(scene);
  const earlier = objectsUnder(recording, { ...look, since: 0 }).findLast(({ gone }) => gone && gone.at <= until + 100);
  const deletion =
    earlier && requestsAbout(recording, earlier).findLast((each) => each.verb === 'delete' && isChange(each));
  if (earlier && earlier.until >= since)
    return `was deleted${deletion ? ` by ${whoSent(recording, deletion)}` : ''} ${formatDuration(Math.max(0, until - earlier.until))} before the test failed, and not created again`;
  const selector = selectorOf(look.request);
  const what = selector ? `has no match for ${selector}` : `was ${earlier ? 'not' : 'never'} created`;
  return `${what}${last ? `, though the test ${describeWrites(recording, [last], ref)} ${formatDuration(until - last.at)} before it failed` : ''}`;
}

/** Which one the test wanted is not known, so it is told which there were. */
function eventsSeen(recording: Recording, { look, writes, since, until, ref }: Scene): string {
  const last = writes.at(-1);
  const span = { since: (last?.at ?? since) - watchLead, until };
  const { namespace } = look.request;
  const written = last && targetOf(recording, last, last.at);
  const all = seenEvents(recording).filter(
    (each) => overlap(each, span) && isIn(namespace ? [namespace] : [], each.object.subject),
  );
  const seen = ranked(all, ({ object, until }) => [object.uid === written?.uid, until]).map(
    ({ reason, object }) => `${reason} (of ${shortSubject(object.subject)})`,
  );
  const reasons = seen.length > 0 ? `only ${listed([...new Set(seen)])}` : 'none';
  return `has had ${reasons} since the test ${last ? describeWrites(recording, [last], ref) : 'began'}`;
}

/** What the controllers wrote after the test's last write. One that does not watch the kind never hears of that. */
function answerOf(recording: Recording, scene: Scene): string | undefined {
  const { controllers, answers, writes, ref } = scene;
  const last = writes.at(-1);
  if (controllers.length === 0 || !last) return undefined;
  const after = triggerOf(scene) === last ? '' : `After the test had last ${describeWrites(recording, [last], ref)}, `;
  const names = after + listed(controllers.map(({ subject }) => shortSubject(subject)));
  const others = answers.filter((each) => targetOf(recording, each, each.at).uid !== ref.uid);
  if (others.length > 0)
    return `${names} ${others.length < answers.length ? 'also' : 'only'} ${describeWrites(recording, others, ref)}`;
  if (answers.length > 0) return undefined;
  const isOfController = (each: Sent) => controllers.some(({ uid }) => uid === senderOf(recording, each)?.uid);
  const watched = new Set(
    requestsOf(recording).flatMap((each) => (each.verb === 'watch' && isOfController(each) ? resourceOf(each) : [])),
  );
  const isUnwatched = watched.size > 0 && !watched.has(resourceOf(last));
  return `${names} wrote nothing${after ? '' : ' in that time'}${isUnwatched ? `, and does not watch ${resourceOf(last)}` : ''}`;
}
