import {
  Composer,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
  type Alias,
  type CST,
  type Document,
  type DocumentOptions,
  type Node,
  type Pair,
  type ParseOptions,
  type SchemaOptions,
} from 'yaml';
import { InputError, messageOf } from './errors.ts';
import type { Location } from './finding.ts';
import { firstLine } from './text.ts';

export const yamlLimits = { depth: 100, tokens: 750_000, aliases: 10_000, aliasedValues: 500_000 };

export type KeyPath = readonly PropertyKey[];

/** One YAML document that a user wrote: its value, and where each part of it stands. */
export interface YamlSource {
  value: unknown;
  document: Document;
  /** The place of the value at the path or, with `key`, of its key. A missing path gives its nearest parent. */
  locate(path: KeyPath, part?: 'key' | 'value'): Location;
}

export interface YamlOrigin {
  /** The input, flag or key that gave the text. */
  subject: string;
  /** Absent for inline text. */
  file?: string;
}

/** Parses every document that is not empty. Throws an InputError with the place of each syntax error. */
export function parseYaml(
  text: string,
  origin: YamlOrigin,
  options: DocumentOptions & ParseOptions & SchemaOptions = {},
): YamlSource[] {
  const lines = new LineCounter();
  const at = (offset: number): Location => {
    const { line, col } = lines.linePos(offset);
    return { file: origin.file, line, column: col };
  };
  const problem = (offset: number, message: string) => ({ subject: origin.subject, message, ...at(offset) });

  // Length and nesting are measured while parsing, before anything has to hold it all or recurse into it.
  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    lines.addNewLine(0);
    let count = 0;
    for (const lexeme of new Lexer().lex(text)) {
      if (++count > yamlLimits.tokens) {
        throw new InputError(problem(parser.offset, `longer than the limit of ${yamlLimits.tokens} tokens. Split it.`));
      }
      yield* parser.next(lexeme);
      if (parser.stack.length > yamlLimits.depth + 2) {
        throw new InputError(
          problem(parser.offset, `nested deeper than the limit of ${yamlLimits.depth}. Flatten it.`),
        );
      }
    }
    yield* parser.end();
  }

  const documents = [
    ...new Composer({ merge: true, logLevel: 'error', ...options, uniqueKeys: false }).compose(tokens()),
  ];
  const errors = documents.flatMap((document) => document.errors).slice(0, 20);
  if (errors.length > 0) {
    throw new InputError(...errors.map(({ pos, message }) => problem(pos[0], `not valid YAML: ${message}.`)));
  }
  return documents.flatMap((document): YamlSource[] => {
    const { targets, repeatedKeys } = survey(document);
    const repeated = repeatedKeys.map(({ range }) =>
      problem(range?.[0] ?? 0, 'not valid YAML: Map keys must be unique.'),
    );
    if (repeated.length > 0 && options.uniqueKeys !== false) throw new InputError(...repeated.slice(0, 20));
    let value: unknown;
    try {
      if (targets.size > yamlLimits.aliases) throw new Error(`there are ${targets.size}`);
      value = document.toJS({ maxAliasCount: yamlLimits.aliases });
      if (text.includes('*')) requireWalkable(value, text.length);
    } catch (error) {
      const cause = firstLine(messageOf(error));
      const remedy = `An alias needs an earlier anchor outside itself, and the limit is ${yamlLimits.aliases} expansions.`;
      throw new InputError(problem(document.range[0], `its aliases cannot be expanded (${cause}). ${remedy}`));
    }
    if (value === null || value === '') return [];
    const locate: YamlSource['locate'] = (path, part = 'value') =>
      at(nodeAt(document, targets, path, part)?.range?.[0] ?? 0);
    return [{ value, document, locate }];
  });
}

type AliasTargets = Map<Alias, Node | undefined>;

/** In one pass: the library compares each key with all before it, and walks the document for each alias. */
function survey(document: Document): { targets: AliasTargets; repeatedKeys: Node[] } {
  const anchors = new Map<string, Node>();
  const targets: AliasTargets = new Map();
  const repeatedKeys: Node[] = [];
  visit(document, {
    Alias: (_, alias) => void targets.set(alias, anchors.get(alias.source)),
    Value(_, node) {
      if (node.anchor) anchors.set(node.anchor, node);
      const seen = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) repeatedKeys.push(key);
        seen.add(key.value);
      }
    },
  });
  return { targets, repeatedKeys };
}

/** Aliases can build a cycle, or repeat a large value until nothing after this could walk it. Long text counts as many. */
function requireWalkable(value: unknown, writtenLength: number): void {
  let allowance = writtenLength + yamlLimits.aliasedValues;
  JSON.stringify(value, (_, each: unknown) => {
    allowance -= 1 + (typeof each === 'string' ? each.length / 100 : 0);
    if (allowance < 0) throw new Error(`they add more than ${yamlLimits.aliasedValues} values`);
    return typeof each === 'object' ? each : 0;
  });
}

function nodeAt(document: Document, targets: AliasTargets, path: KeyPath, part: 'key' | 'value'): Node | undefined {
  let node: Node | undefined = document.contents ?? undefined;
  for (const [index, step] of path.entries()) {
    const parent = isAlias(node) ? targets.get(node) : node;
    const pair = pairOf(targets, parent, String(step));
    const wantsKey = part === 'key' && index === path.length - 1;
    const child: unknown = isSeq(parent)
      ? parent.items[Number(step)]
      : wantsKey
        ? pair?.key
        : (pair?.value ?? pair?.key);
    if (!isNode(child)) break;
    node = child;
  }
  return node;
}

/** The pair with that key, in the map itself or in one that `<<` merges into it. */
function pairOf(targets: AliasTargets, candidate: unknown, key: string): Pair | undefined {
  const map = isAlias(candidate) ? targets.get(candidate) : candidate;
  if (!isMap(map)) return undefined;
  const named = (name: string) => map.items.findLast((pair) => isScalar(pair.key) && pair.key.source === name);
  const merged = named('<<')?.value;
  const sources = isSeq(merged) ? merged.items : merged ? [merged] : [];
  return named(key) ?? sources.map((source) => pairOf(targets, source, key)).find(Boolean);
}
