// What the reader has chosen, as the part of the address after `#`. It runs in the browser, and needs nothing of it.

export const tabs = ['problems', 'history', 'yaml', 'log'] as const;

export type Tab = (typeof tabs)[number];

export interface Place {
  /** The index of the chosen cause. */
  cause?: number;
  /** The key of the chosen lane or group, and the index of its chosen bar or mark. */
  lane?: string;
  item?: number;
  /** Its details are shown: beside the lanes, or in the whole window. */
  details?: 'open' | 'large';
  tab?: Tab;
  /** The moment of its YAML or its log, and what is searched for there. */
  at?: number;
  find?: string;
  filter?: string;
  namespace?: string;
  healthy?: 'show' | 'hide';
  /** The filter was changed after the choice, and so applies to the chosen lanes too. */
  strict?: 'yes';
  /** The span of time in view. */
  from?: number;
  to?: number;
}

export function addressOf(place: Place): string {
  const given = Object.entries(place).filter(([, value]) => value !== undefined && value !== '');
  const fields = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return `#${fields.toString().replaceAll('%2F', '/').replaceAll('%7E', '~')}`;
}

/** Anybody can write an address, so what is not valid counts as not given. */
export function placeAt(address: string): Place {
  const fields = new URLSearchParams(address.replace(/^#/, ''));
  const text = (name: keyof Place) => fields.get(name) ?? undefined;
  const number = (name: keyof Place) => (/^\d{1,14}(\.\d+)?$/.test(text(name) ?? '') ? Number(text(name)) : undefined);
  const oneOf = <Word extends string>(name: keyof Place, words: readonly Word[]) =>
    words.find((word) => word === text(name));
  return {
    cause: number('cause'),
    lane: text('lane'),
    item: number('item'),
    details: oneOf('details', ['open', 'large']),
    tab: oneOf('tab', tabs),
    at: number('at'),
    find: text('find'),
    filter: text('filter'),
    namespace: text('namespace'),
    healthy: oneOf('healthy', ['show', 'hide']),
    strict: oneOf('strict', ['yes']),
    from: number('from'),
    to: number('to'),
  };
}
