import { createContext, Script } from 'node:vm';
import { codeOf } from '../../base/errors.ts';
import { formatDuration } from '../../base/time.ts';

/** For one evaluation of one expression. Real ones take less than a thousandth of it. */
export const costLimit = 2000;

export class CostError extends Error {}

const context = createContext({ work: undefined });
const callWork = new Script('work()');

/** Stops synchronous work that runs away, which no timer or signal could. The context is there only for its timeout. */
export function withinCost<T>(what: string, work: () => T, limit = costLimit): T {
  context.work = work;
  try {
    return callWork.runInContext(context, { timeout: limit }) as T;
  } catch (error) {
    if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new CostError(`${what} ran for more than the limit of ${formatDuration(limit)}. Simplify it.`);
  } finally {
    context.work = undefined;
  }
}
