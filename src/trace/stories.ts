import { counted, times } from '../base/text.ts';
import type { Step, Story } from '../base/trace.ts';
import type { Comparison } from '../baseline/comparison.ts';
import { beforeLastStep, describeWrites, isChange, jobRequestsIn } from '../failures/job-requests.ts';
import { describeLook, looksAmong, objectsUnder } from '../failures/looks.ts';
import { objectWith, ownerReferenceOf } from '../history/lineage.ts';
import { allObjects, type Ref, type Tracked } from '../history/objects.ts';
import { resourceOf, targetOf, watchLead } from '../history/requests/requests.ts';
import { isRefusal } from '../history/requests/routine.ts';
import { overlap } from '../history/spans.ts';
import { isCustomKind } from '../kube/discovery.ts';
import { indexed, type Recording } from '../recording/recording.ts';
import { isWrite, type Sent } from '../recording/sources/audit-event.ts';
import { greenStretch } from './green.ts';
import { keyOf } from './keys.ts';
import { sizeOf } from './room.ts';
import type { Run } from './runs.ts';

const most = { stories: 300, requests: 400, objects: 60 };

/** Those of the failed tests first, and of the others as far as there is room. */
export function storiesWithin(
  recording: Recording,
  runs: Run[],
  total: number,
  comparison?: Comparison,
): { stories: Story[]; leftOut: string[] } {
  const stories: Story[] = [];
  let used = 0;
  const worth = ({ failure, facts }: Run) => Number(failure !== undefined) + Number(facts.hasFailed);
  for (const run of runs.toSorted((a, b) => worth(b) - worth(a)).slice(0, most.stories)) {
    let story = storyOf(recording, run, runs, comparison);
    if (story.green && used + sizeOf(story) > total)
      story = {
        ...story,
        green: undefined,
        notes: [...story.notes, 'The last green run is left out, for lack of room.'],
      };
    used += sizeOf(story);
    if (used > total) break;
    stories.push(story);
  }
  const lost = runs.length - stories.length;
  return { stories, leftOut: lost > 0 ? [`The steps of ${counted(lost, 'test')}, for lack of room.`] : [] };
}

function storyOf(recording: Recording, run: Run, runs: Run[], comparison?: Comparison): Story {
  const { key, test, failure } = run;
  const scene = failure?.scene;
  const beside = runs.filter(
    (other) => other !== run && [test, other.test].every((each) => each?.scope === 'test') && overlap(other, run, -50),
  );
  const theirs = new Set(beside.flatMap((other) => other.test?.namespace ?? []));
  theirs.delete(test?.namespace ?? '');
  const sent = jobRequestsIn(recording, run)
    .map((request) => withName(recording, request))
    .filter(({ namespace, name = '' }) => !theirs.has(namespace ?? name));

  // What it did after it gave up matters least.
  const gaveUpAt = failure?.until ?? run.until;
  const all = requestSteps(recording, sent);
  const end = Math.max(most.requests, all.findLastIndex(({ at }) => at <= gaveUpAt) + 1);
  const requests = all.slice(end - most.requests, end);

  const targets = (writes: Sent[]) => writes.map((each) => targetOf(recording, each, each.at));
  const refs = [
    ...(failure?.objects ?? []),
    ...targets(scene?.answers ?? []),
    ...targets(sent.filter(isChange).reverse()),
    ...looksAmong(sent)
      .reverse()
      .slice(0, most.requests)
      .flatMap((look) => objectsUnder(recording, look).map(({ ref }) => ref)),
  ];
  const objects = withProducts(recording, refs).filter((each) => overlap(each, run, 1000));
  const spotOf = (ref: Ref) => ({ key: keyOf(recording, ref, gaveUpAt) });

  const asked = scene ? [{ ...scene.look.request, resource: resourceOf(scene.look.request) }] : [];
  const green = comparison && greenStretch(comparison, run, [...asked, ...objects.slice(0, most.objects)]);
  const notes = [
    test?.timing === 'inferred' && 'Its report does not say exactly when it ran, so some steps may be of other tests.',
    beside.some((other) => !theirs.has(other.test?.namespace ?? '')) &&
      test?.timing === 'exact' &&
      'Other tests ran at the same time, so some steps may be theirs.',
    all.length > requests.length && `Of its ${all.length} requests, only ${requests.length} are shown.`,
    objects.length > most.objects && `Of its ${objects.length} objects, only ${most.objects} are followed.`,
  ];
  return {
    key,
    requests,
    objects: objects.slice(0, most.objects).map(({ ref }) => spotOf(ref)),
    controllers: scene?.controllers.map(spotOf) ?? [],
    stretch: { since: scene?.writes[beforeLastStep(scene.writes)]?.at ?? run.since, until: gaveUpAt },
    green: green?.green,
    notes: [...notes.filter((note) => note !== false), ...(green?.notes ?? [])],
  };
}

const generated = indexed(
  (recording) => allObjects(recording).filter(({ first }) => first.state.metadata.generateName),
  ({ resource, namespace }) => [resource, namespace],
);

/** The audit log lacks a name that the server has generated. It is known if only one such object appeared just then. */
function withName(recording: Recording, request: Sent): Sent {
  if (request.code !== 201 || request.name !== undefined) return request;
  const moment = { since: request.at - watchLead, until: request.at + 500 };
  const [only, other] = generated(recording, resourceOf(request), request.namespace).filter(
    ({ since }) => since >= moment.since && since <= moment.until,
  );
  return only && !other ? { ...request, name: only.name } : request;
}

const ownedBy = indexed(allObjects, ({ first }) => [ownerReferenceOf(first.state)?.uid]);

/** Each once, and after a custom resource what its controller has made for it. */
function withProducts(recording: Recording, refs: Ref[]): Tracked[] {
  const objects = [...new Set(refs.map(({ uid }) => uid))].flatMap((uid) => objectWith(recording, uid) ?? []);
  const products = ({ resource, uid }: Tracked) => (isCustomKind(resource) ? ownedBy(recording, uid) : []);
  return [...new Set(objects.flatMap((each) => [each, ...products(each)]))];
}

/** Each write, each refusal, and each run of reads of one thing. */
function requestSteps(recording: Recording, sent: Sent[]): Step[] {
  const isListed = (request: Sent) => isWrite(request) || isRefusal(request);
  const reads = looksAmong(sent.filter((each) => !isRefusal(each))).map((look): Step => {
    const answer = look.request.code === 404 ? ', and did not find it' : '';
    return { at: look.since, type: 'read', text: describeLook(recording, look) + answer };
  });
  const others = sent.filter(isListed).map((request): Step => {
    const { at, verb, code, failure, subresource, count = 1 } = request;
    if (isChange(request)) {
      const webhooks = request.mutatedBy ? `, and the webhook ${request.mutatedBy.join(', ')} changed that` : '';
      return { at, type: 'write', text: describeWrites(recording, [request]) + webhooks };
    }
    const what = `${subresource ?? verb} of ${targetOf(recording, request, at).subject}${count > 1 ? `, ${times(count)}` : ''}`;
    if (code < 400) return { at, type: 'write', text: what };
    const type = isRefusal(request) ? 'refusal' : 'write';
    return { at, type, text: `${what} failed with ${code}${failure?.message ? `: ${failure.message}` : ''}` };
  });
  return [...others, ...reads].sort((a, b) => a.at - b.at);
}
