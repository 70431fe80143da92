// A model of how GitHub's runner hides what a job has masked. It follows, in actions/runner, SecretMasker.cs and
// ValueEncoders.cs, and their callers: ActionCommandManager.cs, FileCommandManager.cs and ExecutionContext.cs.

const xmlEntities: Record<string, string> = { '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;', '&': '&amp;' };
const base64From = (start: number) => (value: string) => Buffer.from(value).subarray(start).toString('base64');

/** The spellings that the runner knows, but for two that are only for PowerShell's errors. It never combines them. */
export const maskedSpellings: Record<string, (value: string) => string> = {
  plain: (value) => value,
  base64: base64From(0),
  base64Shift1: base64From(1),
  base64Shift2: base64From(2),
  commandLine: (value) => value.replaceAll('"', String.raw`\"`),
  expression: (value) => value.replaceAll("'", "''"),
  json: (value) => JSON.stringify(value).slice(1, -1),
  uri: (value) =>
    encodeURIComponent(value).replaceAll(/[!'()*]/g, (each) => `%${each.charCodeAt(0).toString(16).toUpperCase()}`),
  xml: (value) => value.replaceAll(/[<>"'&]/g, (each) => xmlEntities[each]!),
  unquoted: (value) => /^"(.{7,})"$/s.exec(value)?.[1] ?? value,
};

export interface Masker {
  /** A log or a job summary, which the runner masks line by line. */
  lines: (text: string) => string;
  /** What GitHub gets of annotations: the properties as they are, and the message masked and then cut. */
  annotations: (commands: string) => string;
}

/** The runner after `::add-mask::VALUE`. */
export function maskerOf(value: string): Masker {
  const values = [value, ...value.split(/[\r\n]/).map((line) => line.trim())];
  const secrets = values.flatMap((each) => Object.values(maskedSpellings).map((spell) => spell(each))).filter(Boolean);

  function mask(text: string): string {
    const units = text.split('');
    for (const secret of secrets)
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1))
        units.fill('\0', at, at + secret.length);
    return units.join('').replaceAll(/\0+/g, '***');
  }

  return {
    lines: (text) =>
      text
        .split(/\r\n?|\n/)
        .map(mask)
        .join('\n'),
    annotations: (commands) =>
      [...commands.matchAll(/^::(.*?)::(.*)$/gm)]
        .flatMap(([, head = '', message = '']) => [
          decodeURIComponent(head),
          mask(decodeURIComponent(message)).slice(0, 4096),
        ])
        .join('\n'),
  };
}
