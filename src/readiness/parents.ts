import { isFields, type Fields } from '../base/fields.ts';
import { conditionsIn, newestGeneration } from './conditions.ts';
import type { Part, Sign } from './status-fields.ts';

const nameIn = (reference: unknown): string | undefined =>
  isFields(reference) && typeof reference.name === 'string' ? reference.name : undefined;

/**
 * A route or a policy has an entry for each of its parents, written by that parent's controller.
 * https://gateway-api.sigs.k8s.io/reference/spec/#routeparentstatus
 *
 * `leftovers` are the entries of parents that it no longer has.
 */
export function parentsIn(parts: Part[], spec: Fields, generation = 0): { leftovers: Part[]; unanswered: Sign[] } {
  const entries = parts.filter(({ fields }) => fields.parentRef ?? fields.ancestorRef);
  const named = Array.isArray(spec.parentRefs) ? spec.parentRefs.flatMap((each) => nameIn(each) ?? []) : [];
  const isOld = ({ fields }: Part) => (newestGeneration(conditionsIn(fields.conditions)) ?? generation) < generation;
  const current = entries.filter((entry) => !isOld(entry));
  const hasLeft = ({ fields }: Part) =>
    current.some((each) => each.fields.controllerName === fields.controllerName) ||
    (current.length > 0 && named.length > 0 && !named.includes(nameIn(fields.parentRef) ?? ''));

  const leftovers = entries.filter((entry) => isOld(entry) && hasLeft(entry));
  const behind = entries
    .filter((entry) => isOld(entry) && !hasLeft(entry))
    .map(({ path }) => `has a ${path} that is of an earlier generation`);
  const silent = named
    .filter((name) => entries.length > 0 && !entries.some(({ fields }) => nameIn(fields.parentRef) === name))
    .map((name) => `has no status from its parent ${name}`);
  return { leftovers, unanswered: [...behind, ...silent].map((text) => ({ tone: 'busy', text })) };
}
