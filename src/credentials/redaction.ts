import { literalRemover, removed } from './literal-remover.ts';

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
const plainValue = String.raw`(?!(?:true|false|null)\b|[<{[])[^\s"'\\,;&]{1,8192}`;

/** Each keeps its first group and removes the rest. Repeats are bounded, so that the cost is linear in any text. */
const patterns = [
  /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?!-----)[^]){0,16384}(?:-----END [A-Z ]{1,50}-----)?/g,
  // The end of a key whose start was cut off with the start of the log.
  /^()(?:(?!-----)[^]){0,16384}-----END [A-Z ]{0,30}PRIVATE KEY-----/g,
  // Any PEM block in base64, as in a kubeconfig or a Secret.
  /()LS0tLS1CRUdJTi[\w+/=]{1,32768}/g,
  /()(?<![\w-])eyJ[\w-]{8,8192}\.[\w-]{8,16384}\.[\w-]{0,8192}/g,
  // kubeadm's bootstrap tokens, and the prefixes of GitHub, AWS, Slack, GitLab and npm.
  /()(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}(?![\w-]|\.\w)/g,
  /()\b(?:gh[opsur]_|github_pat_|A[KS]IA|xox[abprs]-|glpat-|npm_(?=[A-Za-z0-9]{36}))[\w-]{16,255}/g,
  /(:\/\/[^\s/:@"]{0,256}:)[^\s/"]{1,1024}(?=@)/g,
  /(\bBearer )[\w.~+/=-]{8,8192}/g,
  new RegExp(String.raw`((?:${secretWord}|"auth)${assignment}\\")[^"\\\n]{1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord}|"auth)${assignment}")(?![,}])(?:[^"\\\n]|\\.){1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord})${assignment}')[^'\n]{1,8192}`, 'gi'),
  new RegExp(String.raw`((?:${secretWord})${assignment}${scheme})${plainValue}`, 'gi'),
  new RegExp(String.raw`((?<![\w-])--[\w-]{0,40}(?:${secretWord})\s{1,40})(?!-)${plainValue}`, 'gi'),
];

/** Removes the known values, and whatever else has the shape of a credential. */
export function createRedactor(knownValues: Iterable<string>): (text: string) => string {
  const removeKnown = literalRemover([...knownValues].flatMap(spellingsOf));
  return (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, `$1${removed}`), removeKnown(text));
}

// A log puts a time before each line, so a value of several lines is also removed line by line.
function spellingsOf(value: string): string[] {
  const whole = value.trim();
  const lines = whole.split('\n').map((line) => line.trim());
  return [
    whole,
    Buffer.from(value).toString('base64'),
    JSON.stringify(whole).slice(1, -1),
    encodeURIComponent(whole.toWellFormed()),
    // The frame of a PEM block stays, for the patterns to find.
    ...lines.filter((line) => line.length >= 16 && !line.startsWith('-----')),
  ];
}
