import { MessageType, ScalarType, type PartialFieldInfo } from '@protobuf-ts/runtime';
import { json, Refusal, type Answer, type ApiRequest } from './answer.ts';

export const readVerbs = ['get', 'list', 'watch'];

/** They reach into a running container or node, whatever their verb. */
export const connections = ['exec', 'attach', 'portforward', 'proxy'];

export const replayUser = 'kindguard-replay';

interface Question {
  resourceAttributes?: { verb?: string; subresource?: string };
  nonResourceAttributes?: { verb?: string };
}

/** A client asks who it is and what it may do by creating one of these. Undefined for any other request. */
export function reviewFor({ method, path, body }: ApiRequest): Answer | undefined {
  const [, apiVersion, plural] = /^\/apis\/(auth(?:entic|oriz)ation\.k8s\.io\/v1)\/(\w+)$/.exec(path) ?? [];
  const created = (kind: string, status: object, spec?: Question) => ({
    ...json({ apiVersion, kind, metadata: {}, spec, status }),
    code: 201,
  });
  if (method !== 'POST') return undefined;
  if (plural === 'selfsubjectreviews') return created('SelfSubjectReview', { userInfo: { username: replayUser } });
  if (plural === 'selfsubjectrulesreviews')
    return created('SelfSubjectRulesReview', {
      resourceRules: [{ verbs: readVerbs, apiGroups: ['*'], resources: ['*'] }],
      nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['*'] }],
      incomplete: false,
    });
  if (plural !== 'selfsubjectaccessreviews') return undefined;
  const spec = questionIn(body);
  const { verb = '' } = spec.resourceAttributes ?? spec.nonResourceAttributes ?? {};
  const allowed = readVerbs.includes(verb) && !connections.includes(spec.resourceAttributes?.subresource ?? '');
  return created('SelfSubjectAccessReview', { allowed, reason: allowed ? undefined : 'a replay is read-only' }, spec);
}

// Since 1.32, Go clients send this in Protocol Buffers, and do not fall back to JSON.
// https://kubernetes.io/docs/reference/using-api/api-concepts/#protobuf-encoding
const magic = 'k8s\0';
const text = (no: number, name: string): PartialFieldInfo => ({ no, name, kind: 'scalar', T: ScalarType.STRING });
const part = (no: number, name: string, ...fields: PartialFieldInfo[]): PartialFieldInfo => {
  const type = new MessageType(name, fields);
  return { no, name, kind: 'message', T: () => type };
};
const envelope = new MessageType<{ raw?: { spec?: Question } }>('Unknown', [
  part(
    2,
    'raw',
    part(
      2,
      'spec',
      part(1, 'resourceAttributes', text(2, 'verb'), text(6, 'subresource')),
      part(2, 'nonResourceAttributes', text(2, 'verb')),
    ),
  ),
]);

function questionIn(body: Buffer): Question {
  try {
    const review =
      body.toString('latin1', 0, magic.length) === magic
        ? envelope.fromBinary(body.subarray(magic.length)).raw
        : (JSON.parse(body.toString()) as { spec?: Question });
    return review?.spec ?? {};
  } catch {
    throw new Refusal('BadRequest', 'the review is neither JSON nor Protocol Buffers');
  }
}
