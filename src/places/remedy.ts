import type { Cause } from '../base/cause.ts';
import type { Culprit } from './changed-lines.ts';

const longestQuote = 80;

/** Adds what the diff shows. It quotes only lines of a commit. */
export function withCulprit({ message, remedy }: Cause, culprit: Culprit): Pick<Cause, 'message' | 'remedy'> {
  const field = culprit.path.join('.');
  const isUnnamed = culprit.clue.isImmutable && !/\bspec\.[\w.]+: /.test(message);
  const advice = adviceOn(culprit);
  return {
    message: isUnnamed ? `${message.replace(/\.$/, '')}. This change sets ${field}, which is immutable` : message,
    remedy: remedy && advice ? `${remedy} ${advice.replace(/^./, (first) => first.toUpperCase())}` : (remedy ?? advice),
  };
}

function adviceOn({ change: { entry, isRemoved, counterpart } }: Culprit): string | undefined {
  const [old, now] = isRemoved ? [entry, counterpart] : [counterpart, entry];
  if (!old?.value || old.value.length > longestQuote) return undefined;
  const name = old.path.slice(-2).join('.');
  if (now) return `check ${name}: it was ${old.value} before this change.`;
  return old.key === undefined || old.text.includes('[')
    ? `put "${old.value}" back in ${name}: this change removed it.`
    : `put back ${name}: it was ${old.value} before this change removed it.`;
}
