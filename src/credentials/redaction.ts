import { errorWords } from './error-words.ts';
import { removed } from './literal-remover.ts';
import { removePrivateKeys } from './private-keys.ts';

// How the names of credentials end. `secretName` and `token_file` only point to one.
const secretWord = [
  'pass(?:word|wd|phrase)',
  'secret',
  'token',
  'credentials?',
  'authorization',
  '(?:api|access|private|secret|client|certificate|encryption|signing|tls)[-_.]?key(?:-data)?',
  '_(?:key|pass|pwd|auth|dsn)',
].join('|');

const secretName = new RegExp(`(?:${secretWord})s?(?:_\\w+)?$`, 'i');
const pointerName = /(?:name|namespace|path|file|dir|ref|url|ttl|enabled|host|port|addr|proto|sock)$/i;

/** Whether a variable or a key of that name is likely to hold a credential. */
export const looksSecret = (name: string): boolean => secretName.test(`_${name}`) && !pointerName.test(name);

// As in `a=b`, `a: b`, `"a":"b"` (escaped too), and the `name: a, value: b` of a container's env.
const assignment = String.raw`(?:\\?["'])?(?:,?\s{0,40}\\?"?value\\?"?)?[ \t]{0,80}[:=][ \t]{0,80}`;
const scheme = '(?:(?:Bearer|Basic|Token) )?';
const standIn = String.raw`\$\{\{ env\.\w{1,200} \}\}`;
const quotedStandIn = String.raw`(?!${standIn}\\?["'])`;
const plainValue = String.raw`(?!(?:true|false|null)\b|[<{[]|${standIn})[^\s"'\\,;&]{1,8192}`;

// Go joins errors with colons, so a sentence that ends in "token" goes on just as an assignment does.
const noSentence = String.raw`(?!(?<=: )(?:${errorWords}))`;
// Nor does a colon assign within the name of a service account or an image, or after a Go type such as `*v1.Secret`.
const noName = String.raw`(?<!(?:system:serviceaccount:|image \\?")[\w./:-]{1,200}|\*v\w{1,12}\.\w{1,60})`;

/** Each keeps its first group and removes the rest. Repeats are bounded, so that the cost is linear in any text. */
const patterns = [
  // Any PEM block in base64, as in a kubeconfig or a Secret.
  /()LS0tLS1CRUdJTi[\w+/=]{1,32768}/g,
  /()(?<![\w-])eyJ[\w-]{8,8192}\.[\w-]{8,16384}\.[\w-]{0,8192}/g,
  // kubeadm's bootstrap tokens, and the prefixes of GitHub, AWS, Slack, GitLab and npm.
  /()(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}(?![\w-]|\.\w)/g,
  /()\b(?:gh[opsur]_|github_pat_|A[KS]IA|xox[abprs]-|glpat-|npm_(?=[A-Za-z0-9]{36}))[\w-]{16,255}/g,
  /(:\/\/[^\s/:@"]{0,256}:)[^\s/"]{1,1024}(?=@)/g,
  /(\bBearer )[\w.~+/=-]{8,8192}/g,
  new RegExp(String.raw`((?:${secretWord}|"auth)${assignment}\\")${quotedStandIn}[^"\\\n]{1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord}|"auth)${assignment}")(?![,}])${quotedStandIn}(?:[^"\\\n]|\\.){1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord})${assignment}')${quotedStandIn}[^'\n]{1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord})${noName}${assignment}${noSentence}${scheme})${plainValue}`, 'gi'),
  new RegExp(String.raw`((?<![\w-])--[\w-]{0,40}(?:${secretWord})\s{1,40})(?!-)${plainValue}`, 'gi'),
];

/** Each pattern needs one of these, and most lines of a log have none. */
const mayHaveShape =
  /pass|pwd|secret|token|credential|auth|key|dsn|bearer|@|LS0tLS1|eyJ|\.[a-z0-9]{16}|gh[opsur]_|github_pat|A[KS]IA|xox|glpat|npm_/i;

/** Removes what has the shape of a credential, or follows the name of one. */
export function removeShapes(text: string): string {
  const keyless = removePrivateKeys(text);
  return mayHaveShape.test(keyless)
    ? patterns.reduce((rest, each) => rest.replace(each, `$1${removed}`), keyless)
    : keyless;
}

/** What `removeShapes` would remove, but for private keys. */
export const shapesIn = (text: string): string[] =>
  patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([all, kept = '']) => all.slice(kept.length)));
