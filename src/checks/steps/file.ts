import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { mebibyte } from '../../base/user-file.ts';
import { excludes, nodePath, text, textKeys, textMeaning } from '../file/fields.ts';
import { celCondition } from '../language/cel.ts';
import { difference } from '../language/match.ts';
import { textProblem } from '../language/text-match.ts';
import { contentLimit, readNodeFile, type FileFacts } from '../node-files.ts';
import { nodeContainers } from '../nodes.ts';
import { defineVerb } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

const octalHint = "must be octal, with a leading 0, such as '0644'.";

const schema = z
  .strictObject({
    node: text.describe('`worker` or `control-plane` for every node of that role, or the name of one node.'),
    path: nodePath.describe('A file or a folder on the node.'),
    content: z.string().optional().describe('The whole content, a final newline included.'),
    contains: textKeys.contains,
    json: z.unknown().optional().describe('A subset of the content, read as JSON, with the rules of `match`.'),
    uid: z.int().min(0).optional().describe('The owner.'),
    mode: z
      .union([
        z.string().regex(/^[0-7]{3,4}$/, octalHint),
        z.int().refine((mode) => mode >= 0 && mode <= 0o777, octalHint),
      ])
      .optional()
      .describe("The permissions, such as `'0644'`."),
    inode: z.union([z.int(), z.bigint()]).optional().describe('The inode, usually one that an earlier step saved.'),
    absent: z.boolean().optional().describe('The node answers, and has no such path.'),
    expr: textMeaning({ is: 'cel', variable: 'file' })
      .optional()
      .describe('CEL over `file`, which has the fields that the step saves.'),
  })
  .check(excludes('absent', ['content', 'contains', 'json', 'uid', 'mode', 'inode', 'expr']))
  .refine(({ absent, path }) => !absent || !/[*?[{]/.test(path), {
    path: ['path'],
    error:
      'is one path, and no pattern, so it would always be absent. Look at its folder with "expr" and file.entries.',
  });

export const file = defineVerb({
  summary: 'Waits until a path on nodes exists and is as described.',
  schema,
  waits: true,
  saves: ['type', 'uid', 'gid', 'mode', 'inode', 'size', 'content', 'json', 'entries'] satisfies (keyof FileFacts)[],
  async run(args, step) {
    const nodes = await nodeContainers(step, args.node);
    const expression = args.expr === undefined ? undefined : celCondition(args.expr, 'file', step.scope);
    return eventually(step, async (signal) => {
      const found = await Promise.all(nodes.map((node) => readNodeFile({ ...step.world, signal }, node, args.path)));
      for (const [index, facts] of found.entries()) {
        const subject = `${args.path} on ${nodes[index]}`;
        if (Boolean(facts) === Boolean(args.absent))
          throw new NotYet(`${subject} ${facts ? 'exists' : 'does not exist'}`);
        if (facts) insist(fileProblem(args, facts) ?? expression?.(facts), subject);
      }
      return found[0] ?? null;
    });
  },
});

function fileProblem({ content, contains, json, uid, mode, inode }: z.infer<typeof schema>, facts: FileFacts) {
  if ([content, contains, json].some((each) => each !== undefined) && facts.content === undefined) {
    if (facts.type !== 'file') return 'it is not a file';
    throw new Error(`the file is larger than the limit of ${contentLimit / mebibyte} MiB, so its content was not read`);
  }
  if (json !== undefined && facts.json === undefined) return `it is not JSON\n+ ${JSON.stringify(facts.content)}`;
  // Unlike the server's integers, these are exact.
  if (inode !== undefined && inode !== facts.inode)
    return `it is another file\n- inode: ${inode}\n+ inode: ${facts.inode}`;
  const wanted = Object.entries({ content, json, uid, mode: mode?.toString(8).padStart(4, '0') });
  return (
    difference(Object.fromEntries(wanted.filter(([, value]) => value !== undefined)), facts) ??
    textProblem(facts.content ?? '', { contains })
  );
}
