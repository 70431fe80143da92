import { isFields, type Fields } from '../base/fields.ts';
import { isOrdinary } from './ordinary-words.ts';

/** What to do with each sort of string in a Kubernetes object. */
export interface StringRoles {
  /** It is structure, such as a name or a label, and stays as it is. */
  name?: (text: string) => void;
  /** Somebody has put it into the object. `label` is its field's key, its variable's name, or the flag before it. */
  value: (text: string, label: string) => string;
  /** The cluster or a controller says it, in a status or an Event. */
  message: (text: string) => string;
  /** In a custom resource, a field's key or a `name`: mostly structure, but it may be a user's own. */
  key?: (text: string) => string;
}

const oneOf = (words: string): RegExp => new RegExp(`^(?:${words.trim().split(/\s+/).join('|')})$`);

const structureOfAny = 'apiVersion apiGroup kind name namespace image labels matchLabels nodeSelector';

/** The fields that are structure, with all that is below them. In a custom resource, `key` or `type` may be anything. */
const structure = {
  custom: oneOf(structureOfAny),
  builtIn: oneOf(String.raw`${structureOfAny}
    (?!external)\w+Names? names uid key \w+Key selector \w+Selector matchExpressions finalizers \w*[tT]ypes? \w+Policy \w*[mM]odes?
    operator effect protocol scheme verbs resource resources apiGroups apiVersions operations scope group version
    \w*[pP]ort mountPropagation fieldPath terminationMessagePath capabilities provisioner
    serviceAccount hard limits capacity \w+IPs? addresses sideEffects whenUnsatisfiable whenDeleted whenScaled strategy
    sessionAffinity admissionReviewVersions validationActions ipFamilies
    enum format required jsonPath x-kubernetes-list-map-keys
    involvedObject related source reportingComponent reportingInstance`),
  // What the kubelet reports as a container's id or a node's images. Whatever else a status has may repeat a value.
  builtInStatus: oneOf(String.raw`name image imageID containerID names type status phase reason \w+IPs? ip nodeInfo`),
};

/** Helm's and the kubelet's own, by which objects are linked. */
const structuralAnnotation = /^(?:meta\.helm\.sh\/release-|helm\.sh\/hook|kubernetes\.io\/config\.(?:mirror|hash)$)/;

/** Their keys are a user's own, so a key such as `name` says nothing about its value. */
const freeMaps = oneOf('annotations data stringData parameters options volumeAttributes default example');

/** These hold bytes, and a client refuses anything but base64 there. */
const byteFields = oneOf('binaryData caBundle request certificate');

const isTime = (text: string): boolean => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z$/.test(text);

type Role = keyof typeof structure | 'metadata' | 'name' | 'customName' | 'value' | 'message' | 'bytes';

/** A copy of an object, or of a merge patch for one, in which each string has been changed as its role asks. */
export function mapObjectStrings<T>(object: T, isCustom: boolean, roles: StringRoles): T {
  const ofTop = (key: string): Role => {
    if (key === 'metadata') return 'metadata';
    if (key === 'status') return isCustom ? 'message' : 'builtInStatus';
    return /^(?:message|reason|action)$/.test(key) && !isCustom
      ? 'message'
      : roleOf(key, isCustom ? 'custom' : 'builtIn');
  };

  function map(value: unknown, role: Role, key: string): unknown {
    if (Array.isArray(value)) return value.map((item, index) => map(item, role, flagIn(value[index - 1]) ?? key));
    if (isFields(value)) return mapFields(value, (inner) => roleOf(inner, role), role);
    if (typeof value !== 'string' || isTime(value)) return value;
    // Verdicts depend on these, and a Secret may hold a word such as `Running`.
    const isVerdict = role === 'message' && /^(?:type|status|phase|state|reason)$/.test(key) && isOrdinary(value);
    if (role === 'name' || role === 'metadata' || isVerdict) {
      roles.name?.(value);
      return value;
    }
    if (role === 'customName') return roles.key?.(value) ?? value;
    if (role === 'bytes') return mapBytes(value, (text) => roles.value(text, ''));
    return role === 'message' || role === 'builtInStatus' ? roles.message(value) : roles.value(value, key);
  }

  function mapFields(fields: Fields, roleOfField: (key: string) => Role, role?: Role): Fields {
    const mayBeValue = isCustom && (role === 'custom' || role === 'customName' || role === 'message');
    return Object.fromEntries(
      Object.entries(fields).map(([key, item]) => {
        if (!mayBeValue || isOrdinary(key)) roles.name?.(key);
        const label = key === 'value' && typeof fields.name === 'string' ? fields.name : key;
        return [mayBeValue ? (roles.key?.(key) ?? key) : key, map(item, roleOfField(key), label)];
      }),
    );
  }

  return (isFields(object) ? mapFields(object, ofTop) : object) as T;
}

const flagIn = (argument: unknown): string | undefined =>
  typeof argument === 'string' && /^--[\w-]+$/.test(argument) ? argument : undefined;

function roleOf(key: string, outer: Role): Role {
  if (outer === 'value') return structuralAnnotation.test(key) ? 'name' : outer;
  if (outer === 'metadata') return key === 'annotations' ? 'value' : 'name';
  if (outer === 'name' || outer === 'message' || outer === 'bytes') return outer;
  if (outer === 'customName') return roleOf(key, 'custom');
  if (outer === 'custom' && key === 'name') return 'customName';
  if (outer !== 'custom' && byteFields.test(key)) return 'bytes';
  if (outer !== 'builtInStatus' && freeMaps.test(key)) return 'value';
  return structure[outer].test(key) ? 'name' : outer;
}

function mapBytes(encoded: string, change: (text: string) => string): string {
  const text = Buffer.from(encoded, 'base64').toString();
  // What is no text is one word.
  const changed = change(/^[ -~\t\r\n]*$/.test(text) && !text.startsWith('-----') ? text : encoded);
  return changed === text || changed === encoded ? encoded : Buffer.from(changed).toString('base64');
}
