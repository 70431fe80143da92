/** `info` stands for every level below a warning. */
export type Level = 'fatal' | 'error' | 'warning' | 'info';

/** A line without its logger's frame. */
export interface Line {
  text: string;
  level?: Level;
  /** It has a field for an error, and that is not empty. */
  hasError?: boolean;
  /** What is not shown, but may name a host. */
  aside?: string;
  /** What a controller was reconciling, as `[namespace/]name`. */
  name?: string;
}

const levelNames: [Level, RegExp][] = [
  ['fatal', /^(?:f|ftl|fata|fatal|pani|panic|crit|critical|emerg|emergency|alert)$/],
  ['error', /^(?:e|err|erro|eror|error|severe|dpanic|fail)$/],
  ['warning', /^(?:w|wrn|warn|warning)$/],
  [
    'info',
    /^(?:[id]\d?|inf|info|information|dbg|dbug|debu|debug|trc|trace|notice|note|log|system|verbose|fine|level\(-\d+\))$/,
  ],
];

export function levelNamed(name: string): Level | undefined {
  const word = name.toLowerCase();
  return levelNames.find(([, names]) => names.test(word))?.[0];
}
