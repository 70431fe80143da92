import type { Bar, Cause } from '../../../base/cause.ts';

export type Role = 'cause' | 'victim' | 'other';

export interface Roles {
  /** The subjects of the chosen cause and its victims. */
  lit: ReadonlyMap<string, Role>;
  ofBar: (subject: string, bar: Bar) => Role;
}

export const overlap = (a: Bar | Cause, b: Bar | Cause): boolean => a.since <= b.until && b.since <= a.until;

export function rolesIn(causes: Cause[], chosen: Cause | undefined): Roles {
  const lit = new Map<string, Role>(chosen?.victims.map(({ subject }) => [subject, 'victim']));
  if (chosen) lit.set(chosen.subject, chosen.isBlamed ? 'cause' : 'other');
  const active = Map.groupBy(
    causes.filter((cause) => cause.isBlamed),
    ({ subject }) => subject,
  );
  const harms = Map.groupBy(
    causes.flatMap((cause) => cause.victims.map(({ subject }) => ({ subject, cause }))),
    ({ subject }) => subject,
  );
  return {
    lit,
    ofBar(subject, bar) {
      if (active.get(subject)?.some((cause) => overlap(cause, bar))) return 'cause';
      return harms.get(subject)?.some(({ cause }) => overlap(cause, bar)) ? 'victim' : 'other';
    },
  };
}
