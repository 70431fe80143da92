import { Environment, EvaluationError, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { messageOf } from '../../base/errors.ts';
import { suggest } from '../../base/schema-problems.ts';
import { firstLine } from '../../base/text.ts';
import { withinCost } from './cost.ts';
import { compilePattern } from './pattern.ts';
import { readName, type Scope } from './scope.ts';
import { isMap, toJson } from './values.ts';

export const celLimits = { maxAstNodes: 2000, maxDepth: 100 };

const language = new Environment({
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
  unlistedVariablesAreDyn: true,
  limits: celLimits,
}).registerFunction('fromJson(string): dyn', (text: string) => {
  try {
    return toCel(JSON.parse(text));
  } catch {
    throw new EvaluationError('fromJson was given text that is not JSON');
  }
});

language.registerFunction('string.matchesPattern(string): bool', (text: string, source: string) =>
  compilePattern(source).test(text),
);

/** Why the text is no condition over the variable and those names, if it is not. */
export function celProblem(source: string, variable: string, names: ReadonlyMap<string, unknown>): string | undefined {
  const declared = language.clone({ unlistedVariablesAreDyn: false });
  for (const name of wordsOf(source)) {
    if ((name === variable || names.has(name)) && !declared.hasVariable(name)) declared.registerVariable(name, 'dyn');
  }
  const { error, type } = declared.check(source);
  if (!error && type !== 'bool' && type !== 'dyn') return `it gives ${type}. Make it a condition.`;
  if (!error) return patternProblem(source);
  if (error.code === 'unknown_variable') {
    const name = source.slice(error.range?.start, error.range?.end);
    return `nothing before this step saves "${name}". ${suggest(name, [variable, ...names.keys()])}`;
  }
  if (error.code === 'limit_exceeded') return `it is past a limit (${error.summary}). Split it over several steps.`;
  return `not valid CEL: ${error.message}`;
}

/** Whether CEL keeps the word for itself, as it does `in`, `namespace` and `list`. */
export function isReserved(name: string): boolean {
  const { valid, type } = language.check(name);
  return !valid || type !== 'dyn';
}

/** The variables of `env` that the expression names. */
export const envNamesIn = (source: string): string[] =>
  [...source.matchAll(/\benv\s*(?:\.\??\s*|\[\??\s*['"])(\w+)/g)].map(([, name = '']) => name);

/** A judge of values: it returns why the expression does not hold with the value as `variable`, or undefined. */
export function celCondition(source: string, variable: string, scope: Scope) {
  const program = language.parse(source);
  // The library's own `matches` is JavaScript's, and cannot be replaced.
  for (const call of matchesCalls(program.ast)) call[0] = 'matchesPattern';
  const named = [...wordsOf(source)].filter((name) => scope.has(name));
  const variables = new Map(named.map((name) => [name, toCel(readName(scope, name))]));
  return (value: unknown, { showValues = true } = {}): string | undefined =>
    withinCost('the CEL expression', () => {
      variables.set(variable, toCel(value));
      const result = evaluate(program, variables);
      if (result === true) return undefined;
      const verdict = result instanceof Error ? `cannot be evaluated (${result.message})` : 'does not hold';
      const paths = showValues ? [...new Set(pathsIn(program.ast, variable))].slice(0, 8) : [];
      const seen = paths.map((path) => `+ ${path}: ${show(evaluate(language.parse(path), variables))}`);
      return [`the expression ${verdict}`, `- ${source.trim().replaceAll(/\s+/g, ' ')}`, ...seen].join('\n');
    });
}

type MethodCall = Extract<ASTNode, { op: 'rcall' }>['args'];

function* matchesCalls(node: unknown): Generator<MethodCall> {
  if (Array.isArray(node)) for (const child of node) yield* matchesCalls(child);
  if (!isMap(node) || !('op' in node)) return;
  if (node.op === 'rcall' && (node.args as MethodCall)[0] === 'matches') yield node.args as MethodCall;
  yield* matchesCalls(node.args);
}

function patternProblem(source: string): string | undefined {
  try {
    for (const [, , [pattern]] of matchesCalls(language.parse(source).ast)) {
      if (pattern?.op === 'value' && typeof pattern.args === 'string') compilePattern(pattern.args);
    }
    return undefined;
  } catch (error) {
    return `${messageOf(error)}. For plain text, use contains().`;
  }
}

const wordsOf = (source: string): Set<string> => new Set(source.match(/(?<![\w.])[A-Za-z_]\w*/g));

function evaluate(program: ParseResult, variables: Map<string, unknown>): unknown {
  try {
    return program(variables);
  } catch (error) {
    return new Error(firstLine(messageOf(error)));
  }
}

// JSON has one kind of number, where CEL has two: without this, `replicas + 1` would find no overload.
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (!isMap(value)) return Number.isInteger(value) ? BigInt(value as number) : value;
  return new Map(Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toCel(item)]])));
}

function fromCel(value: unknown): unknown {
  if (!(value instanceof Map)) return Array.isArray(value) ? value.map(fromCel) : value;
  return Object.fromEntries([...value].map(([key, item]) => [key, fromCel(item)]));
}

const show = (value: unknown): string => (value instanceof Error ? '(missing)' : toJson(fromCel(value)));

/** The longest chains of fields that the expression reads from the variable: what its reader wants to see. */
function* pathsIn(node: unknown, variable: string): Generator<string> {
  if (Array.isArray(node)) for (const child of node) yield* pathsIn(child, variable);
  if (!isMap(node) || !('op' in node)) return;
  const path = node.op === 'id' ? undefined : chainOf(node as unknown as ASTNode, variable);
  if (path) yield path;
  else yield* pathsIn(node.args, variable);
}

function chainOf(node: ASTNode, variable: string): string | undefined {
  if (node.op === 'id') return node.args === variable ? variable : undefined;
  if (node.op === '.' || node.op === '.?') return chainOf(node.args[0], variable)?.concat(`.${node.args[1]}`);
  if ((node.op !== '[]' && node.op !== '[?]') || node.args[1].op !== 'value') return undefined;
  return chainOf(node.args[0], variable)?.concat(`[${toJson(node.args[1].args)}]`);
}
