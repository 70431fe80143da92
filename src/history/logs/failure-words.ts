// What a line's words say, for programs that give no level, and to choose among lines of the same one.

const anyOf = (...words: string[]): RegExp => new RegExp(String.raw`(?<![\w/.-])(?:${words.join('|')})(?![\w/-])`, 'i');

const reasons = [
  String.raw`denied|refused|forbidden|unauthori[sz]ed|unreachable|unavailable|timed out|deadline exceeded|i/o timeout`,
  String.raw`no such|no matches for|no route to|no space left|not found|read-only file system|out of memory`,
  String.raw`too (?:many|few|low|high|large|long)`,
  String.raw`not (?:permitted|allowed|defined|set|supported|known|recognized|valid|a directory|writable)|bad address`,
  String.raw`(?:does not|doesn't) (?:exist|match)|already (?:exists|in use)|is a directory|unbound variable|x509`,
  String.raw`invalid|illegal|unknown|unrecogni[sz]ed|unsupported|unexpected|undefined|malformed|incompatible|corrupt(?:ed)?`,
  String.raw`missing|(?:is|are) required|must (?:be|not|have|specify|provide|set)|exec format|syntax error|reset by peer`,
  String.raw`segmentation fault|ECONN[A-Z]+|ENO(?:TFOUND|ENT|SPC|MEM)|EACCES|EPERM|EROFS|EADDR[A-Z]+|ETIMEDOUT|EAI_AGAIN`,
];
const reason = anyOf(...reasons);
const failure = anyOf(
  ...reasons,
  String.raw`errors?|fatal|panic(?:ked)?|exception|fail(?:s|ed|ure|ures|ing)?|abort(?:ed|ing)|crashed|killed|rejected`,
  String.raw`cannot|can't|can not|could not|couldn't|unable to|giving up|no response`,
);

// `errors: 0`, `0 failed`, `error=<nil>`, `no errors`, and settings such as `fail_fast=true` or `on error: retry`.
const noFailure =
  /\b(?:0|no|zero|without|on|for|if|ignore) (?:errors?|fail\w+|missing|invalid)\b|\b(?:error|exception|failure) (?:handler|log|page|rate|budget|policy|threshold)s?\b|\b(?:errors?|fail\w*|missing|invalid|unknown|rejected)"? ?[:=] ?"?(?:0(?![.\d])|<nil>|nil|null|none|false|true|\[\]|""|$)|[=:] ?"?(?:unknown|error|undefined|not set)"?(?=$|[,)]| \w+=)/gi;

// What a server answered to a client is that client's business.
const accessLog = /"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) \S+ HTTP\/[\d.]+" \d{3}\b/;

const start = (text: string): string => text.slice(0, 1000);

export const reportsFailure = (text: string): boolean =>
  failure.test(start(text)) && failure.test(start(text).replace(noFailure, ' ')) && !accessLog.test(start(text));

/** It says what is wrong, and not only what did not work. */
export const givesReason = (text: string): boolean => reason.test(start(text));

const shutdown =
  /\b(?:stop|shut|clos(?:e|ing)|exit|terminat|drain|clean|dispos|destroy|releas|flush|cancel|disconnect|wait completed|finished|(?:good)?bye|signal|SIG[A-Z]{3})/i;

export const isAboutShutdown = (text: string): boolean => shutdown.test(start(text));

const emptyWords = new Set(
  `a an the to of in on at with for and is was has have been be will now due see above below more details this it its
  error errors err fatal panic critical exception failed failure fail failing exit exited exiting status code signal
  non zero abort aborted aborting halt shutting shut down shutdown stop stopped stopping terminated terminating quitting
  application app process program command server service worker master main child container script job run running
  start starting startup boot context canceled cancelled received after sequence engaged occurred encountered giving up
  unexpected unexpectedly unrecoverable previous reason npm yarn make elifecycle lifecycle pid log logs`.split(/\s+/),
);

// The package of an exception's class says nothing, and its name is words like any other.
const wordsOf = (text: string): string[] =>
  start(text)
    .replace(/^(?:[a-z]+\.)+(?=[A-Z])/, '')
    .match(/\p{Lu}?\p{Ll}{2,}|\p{L}{2,}/gu) ?? [];

/** "Aborting", "exit status 1", "context canceled": it follows from an earlier line, and adds nothing. */
export const isVague = (text: string): boolean =>
  /^npm (?:ERR!|error) (?!missing|enoent)|after stop sequence|check the logs|^for more (?:details|information)|context cancell?ed"?$/i.test(
    text,
  ) || wordsOf(text).every((word) => emptyWords.has(word.toLowerCase()));
