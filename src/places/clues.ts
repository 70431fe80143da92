import type { Cause } from '../base/cause.ts';
import { partsOf } from '../base/subject.ts';
import { containerSpecsOf } from '../history/pods.ts';
import type { Recording } from '../recording/recording.ts';
import { lackedRight, rolesOf } from './roles.ts';
import { errorsOf, inputsOf, type Suspect } from './suspect.ts';

/** What a changed line has to look like to have something to do with a cause. Without more, any under `key` has. */
export interface Clue {
  /** The objects that the line must be a part of. */
  subjects: string[];
  /** For its keys, joined by dots: those in its own file, or those at which a template prints it. */
  key: RegExp;
  /** It was added, and has one of these as its value. */
  values?: string[];
  /** It was added, and brings in one of these words. */
  words?: string[];
  /** It was removed, and with it one of these words. */
  lost?: string[];
  /** Its list item also had one of each of these values. */
  beside?: string[][];
  /** The server has refused to update the field. */
  isImmutable?: boolean;
}

type Sign = Omit<Clue, 'subjects'>;

export const wordsIn = (text: string): string[] => text.match(/\w(?:[\w./-]*\w)?/g) ?? [];

/** The likeliest first. */
export function cluesOf(recording: Recording, cause: Cause, suspect: Suspect): Clue[] {
  const { subjects, configs } = suspect;
  const about = (subjects: string[], signs: Sign[]) => signs.map((sign) => ({ ...sign, subjects }));
  const right = lackedRight(cause);
  if (right) {
    const { verb, resource, group } = right;
    const [verbs, resources, groups] = [
      [verb, '*'],
      [resource, '*'],
      [group, '*'],
    ];
    return about(
      rolesOf(recording, right).map(({ ref }) => ref.subject),
      [
        { key: /verbs$/, lost: verbs, beside: [resources] },
        { key: /resources$/, lost: resources, beside: [verbs] },
        { key: /apiGroups$/, lost: groups, beside: [resources, verbs] },
      ],
    );
  }
  const errors = errorsOf(cause);
  return [
    ...about(subjects, [...refusedFields(errors), ...(blamedFields[cause.reason] ?? ofField)(cause, suspect)]),
    ...about([...subjects, ...configs], quotedInputs(recording, errors, cause, suspect)),
  ];
}

type Signs = (cause: Cause, suspect: Suspect) => Sign[];

const literally = (text: string): string => text.replaceAll(/[^\w-]/g, String.raw`\$&`);

const withValue = (key: RegExp, { field }: Cause): Sign[] => (field?.value ? [{ key, values: [field.value] }] : []);

const ofField: Signs = (cause) => {
  const { key, value } = cause.field ?? {};
  if (!key) return [];
  const pattern = new RegExp(String.raw`(^|\.)${literally(key)}(\.|$)`, 'i');
  return value === undefined ? [{ key: pattern }] : withValue(pattern, cause);
};

const ofImage: Signs = ({ field, message }) => {
  const image = field?.value ?? '';
  if (message.includes('pull policy is Always')) return [{ key: /pullPolicy$/i, values: ['Always'] }];
  const [, name = '', tag = '', digest = ''] = /^(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(image) ?? [];
  const [registry = '', ...rest] = name.split('/');
  const values = [image, tag, tag.replace(/^v/, ''), digest, name, rest.join('/'), registry];
  return [{ key: /image|tag$|repository$|registry$|appVersion$/i, values }];
};

const ofProbe: Signs = ({ reason, message }, { pods, containers }) => {
  const sort = (['liveness', 'startup', 'readiness'] as const).find((each) => message.includes(`${each} probe`));
  const specs = pods.slice(0, 1).flatMap(({ last }) => containerSpecsOf(last.state));
  return specs.flatMap(({ name, ports = [], ...spec }): Sign[] => {
    const probe = sort && containers.includes(name) && spec[`${sort}Probe`];
    if (!probe) return [];
    const under = (rest: string) => new RegExp(`${sort}.*${rest}`, 'i');
    const { httpGet, tcpSocket, grpc, exec } = probe;
    const asked = (httpGet ?? tcpSocket ?? grpc)?.port;
    const port = String(ports.find((each) => each.name === asked)?.containerPort ?? asked);
    const timing = { key: under('(Seconds|Threshold)$') };
    if (exec)
      return [{ key: under('command$'), values: exec.command }, ...(/timed? ?out/.test(message) ? [timing] : [])];
    if (/HTTPS|tls:|malformed HTTP/.test(message)) return [{ key: under('scheme$') }];
    if (message.includes('statuscode')) return [{ key: under('path$'), values: [httpGet?.path ?? '/'] }];
    return [
      { key: new RegExp(`${sort}.*port$|containerPort$`, 'i'), values: [port, String(asked)] },
      // The program has been told to listen elsewhere.
      { key: programInput, lost: [port] },
      ...(reason !== 'readiness-probe' || /timeout|deadline/i.test(message) ? [timing] : []),
    ];
  });
};

const ofMissing: Signs = ({ subject }) => {
  const { kind, name } = partsOf(subject);
  const word = /claim|account/.exec(kind)?.[0] ?? kind;
  return [
    { key: new RegExp(literally(word), 'i'), values: [name] },
    { key: /^metadata\.name$/, lost: [name] },
  ];
};

/** The kubelet and admission name the setting that they miss. */
const ofNamedSetting: Signs = ({ message }) => {
  const named = message.match(/\b[a-z]+(?:[A-Z][a-z]*)+\b/g)?.filter((word) => word !== 'securityContext') ?? [];
  const keys = message.includes('runAsNonRoot') ? ['runAsUser', ...named] : named;
  return keys.map((key) => ({ key: new RegExp(String.raw`(^|\.)${key}(\.type)?$`) }));
};

const ofScheduling: Signs = (cause, suspect) => {
  const { key = '', value } = cause.field ?? {};
  // Without a request, the limit is taken as one.
  if (value) return withValue(new RegExp(String.raw`(requests|limits)\.${literally(key)}$`), cause);
  const obstacles: [RegExp, RegExp][] = [
    [/anti-affinity/, /antiAffinity/i],
    [/node affinity/, /nodeAffinity/],
    [/pod affinity/, /podAffinity/],
    [/topology spread/, /topologySpread/],
    [/untolerated/, /tolerations/],
    [/free ports/, /hostPort$|hostNetwork$/],
  ];
  const signs = obstacles.flatMap(([said, key]) => (said.test(cause.message) ? { key } : []));
  return [...ofField(cause, suspect), ...signs];
};

/** By reason. Any other goes by the cause's `field`. */
const blamedFields: Record<string, Signs | undefined> = {
  'out-of-memory': (cause) => withValue(/limits\.memory$/, cause),
  'container-start': ({ message }) => (/OOM|memory/.test(message) ? [{ key: /limits\.memory$/ }] : []),
  'image-pull': ofImage,
  'readiness-probe': ofProbe,
  'liveness-probe': ofProbe,
  'startup-probe': ofProbe,
  'missing-object': ofMissing,
  'container-config': ofNamedSetting,
  'pods-refused': ofNamedSetting,
  unschedulable: ofScheduling,
  'unbound-claim': (cause) => withValue(/storageClass(Name)?$/, cause),
};

const refusal =
  /([a-z][\w.[\]/-]*): (?:(?:Invalid|Unsupported|Required|Duplicate) value|Forbidden|Not found|Too long|field not declared)(?:: (?:"([^"]*)"|(-?\d+)))?|unknown field "([^"]+)"/g;

/** The fields that the API server names when it rejects an object. */
function refusedFields(errors: string[]): Sign[] {
  return errors.flatMap((text) =>
    [...text.matchAll(refusal)].map(({ 1: field, 2: quoted, 3: number, 4: unknown, index }): Sign => {
      const path = (field ?? unknown ?? '').replaceAll(/\[.*?\]/g, '').split('.');
      const rest = text.slice(index);
      // Of some kinds it lists only what may change.
      const mutable = /(?:other than|except) (.*?)(?: are forbidden| for bound|\n|$)/.exec(rest)?.[1];
      if (mutable === undefined && !rest.includes('immutable')) {
        const value = quoted ?? number;
        const key = new RegExp(String.raw`(^|\.)${literally(path.slice(-2).join('.'))}(\.|$)`);
        return { key, values: value ? [value] : undefined };
      }
      const allowed = wordsIn(mutable?.replaceAll('[*]', '') ?? '').map((each) =>
        literally(each.replace(/^spec\./, '')),
      );
      const except = allowed.length > 0 ? String.raw`\.(?!(${allowed.join('|')})(\.|$))` : String.raw`(\.|$)`;
      return { key: new RegExp(`^${literally(path.join('.'))}${except}`), isImmutable: true };
    }),
  );
}

const programInput = /(^|\.)(args|command|env|data|stringData)(\.|$)/;
const notMetadata = /^(?!.*(labels|annotations)(\.|$))/i;

const namedInError =
  /["'`]-{0,2}([^"'`\s]+(?: [^"'`\s]+)?)["'`]|\b(?:field|flag|option|directive|key|parameter|argument|defined):? -{0,2}(\w[\w.-]*\w)/g;

/** Unlike `error`, `true` or `8080`, such a word is not in two places by chance. */
const isDistinctive = (word: string): boolean =>
  word.length > 4 && /[a-z][_./-]+\w*[a-z]|[a-z][A-Z]|[A-Z]_[A-Z]/.test(word);

/** What an error repeats of the arguments, variables and files that its program was given, or misses among them. */
function quotedInputs(recording: Recording, errors: string[], { subject }: Cause, suspect: Suspect): Sign[] {
  const { texts, isComplete } = inputsOf(recording, suspect);
  const given = new Set(texts.flatMap(wordsIn));
  const isGiven = (word: string) => given.has(word) || !isComplete;
  const named = errors.flatMap((text) =>
    [...text.matchAll(namedInError)].flatMap(([, quoted, after]) => wordsIn(quoted ?? after ?? '')),
  );
  const distinctive = errors.flatMap(wordsIn).filter((word) => isDistinctive(word) && !subject.includes(word));
  const input = suspect.pods.length > 0 ? programInput : /^spec\./;
  return [
    { key: input, words: named.filter(isGiven) },
    { key: input, words: distinctive.filter(isGiven) },
    { key: notMetadata, words: distinctive.filter((word) => given.has(word)) },
    { key: input, lost: distinctive.filter((word) => !given.has(word)) },
  ];
}
