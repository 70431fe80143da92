import { looksSecret } from '../../credentials/redaction.ts';

const name = String.raw`[a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?`;
const address = String.raw`\d{1,3}(?:\.\d{1,3}){3}|\[[a-f\d]*:[a-f\d:]+\]`;
const host = String.raw`(${address}|${name})`;
const port = String.raw`(?::(\d{2,5}))?`;
const end = String.raw`(?![\w@-]|\.\w)`;
const start = String.raw`(?<![\w./:-])`;

const noun = 'host(?: ?name)?|server|address|service|name|domain|endpoint|dns|remote';

const mentions = [
  String.raw`://${host}${port}${end}`,
  // The one after a slash is Java's `db/10.96.0.7:5432`.
  String.raw`(?<![\w.:-])(${address})${port}${end}`,
  String.raw`${start}(${name})(?:/(?:<unresolved>|[\d.]*))?:(\d{2,5})${end}(?!:\d)`,
  String.raw`${start}(${name}\.svc(?:\.${name})?)${port}${end}`,
  String.raw`\b(?:lookup|ENOTFOUND|EAI_AGAIN|UnknownHostException:|[Rr]esolve(?: the)?(?: (?:${noun}):?)?|can't find|[Ww]aiting for(?: service)?|[Cc]onnect(?:ing|ion)? to(?! \w+ (?:at|on|-?\d+)\b)) ['"]?${host}${port}${end}`,
  String.raw`\b(?:[Hh]ost(?: ?name)?|address|upstream|server(?: at| on)?|[Ss]ervice) \(?['"]${host}${port}['"]`,
  String.raw`\bhost(?:name)?(?:=|: )['"]?${host}${port}${end}(?:['"]?,? port=(\d{2,5}))?`,
  String.raw`${start}${host}(?: \([\d.]+\))?,? port (\d{2,5})\b`,
  String.raw`${start}${host}: (?:Name or service not known|Name does not resolve|Temporary failure in name)`,
].map((pattern) => new RegExp(pattern, 'g'));

const sourceFile =
  /\.(?:go|[cm]?js|ts|py|rb|rs|java|kt|scala|c|cc|cpp|h|cs|php|sh|lua|erl|exs?|ya?ml|json|conf|sql|toml)$/;
const noHost =
  /^(?:localhost|127\..*|0\.0\.0\.0|\[::1?\]|the|an?|to|on|at|all|it|line|port|pid|code|status|\d[\d.:tz-]*)$/;
const isNoun = new RegExp(`^(?:${noun})$`);
const isAddress = (text: string): boolean => /^(?!127\.|0\.)\d+\.\d+\.\d+\.\d+$/.test(text);

/** A password may hold anything, so all up to the last @ of a word goes. */
export const withoutLogins = (text: string): string =>
  text.replace(/(?<![^\s"'=])([a-z][\w+:]{0,30}:\/\/)?\S*@(?:tcp\()?/g, (_, scheme?: string) => scheme ?? ' ');

/** The names and addresses in a text. */
export function hostsIn(text: string): string[] {
  const searched = withoutLogins(text)
    .replace(/(?<![\w-])([\w-]{1,60})["']? ?[=:] ?(?:"[^"]*"|'[^']*'|[^\s"']+)/g, (pair, key: string) =>
      looksSecret(key) ? ' ' : pair,
    )
    // The resolver that was asked is not what the program wanted.
    .replace(/(lookup \S+) on \S+/g, '$1 ');
  const found = new Set<string>();
  for (const mention of mentions)
    for (const [, host = '', port, laterPort] of searched.matchAll(mention)) {
      if (sourceFile.test(host) || (noHost.test(host) && !isAddress(host))) continue;
      // In `cannot resolve server`, that word is no name.
      if (!port && !laterPort && isNoun.test(host)) continue;
      found.add((port ?? laterPort) ? `${host}:${port ?? laterPort ?? ''}` : host);
    }
  const all = [...found];
  return all.filter((host) => !all.some((other) => other.startsWith(`${host}:`))).slice(0, 6);
}

/** The name by which a clue refers to a Service. */
export const hostOf = ({ namespace, name, port }: { namespace?: string; name?: string; port?: number }): string =>
  `${name}.${namespace}.svc${port ? `:${port}` : ''}`;
