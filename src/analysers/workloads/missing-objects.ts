import { only } from '../../base/choice.ts';
import { beginningsOf, partsOf, shortSubject, subjectOf } from '../../base/subject.ts';
import { absent, namesakes, objectsOf, type Ref } from '../../history/objects.ts';
import { distinct, workloadOf } from '../../history/pods.ts';
import { requestsAbout, requestsOf, senderOf, watchLead } from '../../history/requests/requests.ts';
import { skew } from '../../history/spans.ts';
import { indexed, type Recording } from '../../recording/recording.ts';
import { isLack, linksTo, type Implied, type Link, type Problem } from '../problem.ts';
import { traitsOf } from '../reasons.ts';

const notFound = /\b(secret|configmap|serviceaccount|persistentvolumeclaim)s? "([a-z\d][\w.-]*)" not found/i;

/** The object that the kubelet, the scheduler or the API server says is not there. */
export function missingObjects(recording: Recording, problem: Problem): Link[] {
  const { object, clues: [clue] = [], evidence, reason, until } = problem;
  // A clean-up that does not find what it would remove has itself to blame. An error about a custom resource is told with that.
  if (traitsOf(problem).isOfDeletion || (reason.startsWith('repeated-error') && clue?.names)) return [];
  const [said, word = '', name = ''] = notFound.exec(clue?.text ?? '') ?? [];
  if (!said) return [];
  const resource = `${word.toLowerCase()}s`;
  const quotes = evidence.filter(({ text }) => text.includes(said));
  const line = quotes.find(({ source }) => source === 'log');
  const read = line ? namespacesRead(recording, object, resource, name, line.at ?? until) : [];
  const namespace = read.length > 0 ? only(read) : partsOf(object.subject).namespace;
  if (!namespace) return [];
  const missing = absent(subjectOf(namespace, word, name));
  const all = namesakes(recording, resource, namespace, name);
  const later = all.find((each) => each.since <= until && each.until >= until);
  // The message is about another namespace, or about a cache.
  if (later && later.since <= problem.since - skew) return [];
  const deleted = all.findLast((each) => each.until <= until);
  const deletion =
    deleted && requestsAbout(recording, deleted).findLast(({ verb, code }) => verb === 'delete' && code < 400);
  const by = deletion ? ` by ${shortSubject(senderOf(recording, deletion)?.subject ?? deletion.by.program)}` : '';
  const what = later ? 'did not exist yet' : deleted ? `has been deleted${by}` : 'does not exist';
  const implies: Implied = {
    object: missing,
    reason: 'missing-object',
    message: `${what}, and ${shortSubject(object.subject)} needs it: ${said}`,
    brief: what,
    until: later?.since,
    evidence: quotes,
    links: linksTo('request', [missing]),
  };
  return [{ type: 'needs', implies }];
}

const readsOf = indexed(
  (recording) => requestsOf(recording).filter(({ verb, code }) => verb === 'watch' || code === 404),
  (request, recording) => [senderOf(recording, request)?.uid, request.resource, request.name],
);

/** A program may read from any namespace. Where it reads from a cache, only its watches show from which. */
function namespacesRead(recording: Recording, { uid }: Ref, resource: string, name: string, time: number) {
  const read = readsOf(recording, uid, resource, name).findLast(({ at }) => at <= time + watchLead);
  const all = read ? [read] : readsOf(recording, uid, resource, undefined);
  return [...new Set(all.map(({ namespace }) => namespace))];
}

const jobsByBeginning = indexed(
  (recording) =>
    distinct(objectsOf(recording, 'jobs.batch').map((job) => workloadOf(recording, job))).flatMap((ref) =>
      beginningsOf(partsOf(ref.subject).name).map((name) => ({ ref, name })),
    ),
  ({ ref, name }) => [partsOf(ref.subject).namespace, name],
);

/** A Job such as `webhook-cert-create` is named after what it makes. */
export function makingJobs(recording: Recording, problem: Problem): Link[] {
  const { namespace, name } = partsOf(problem.object.subject);
  return linksTo('makes', isLack(problem) ? jobsByBeginning(recording, namespace, name) : []);
}
