import * as z from 'zod';
import { needs, oneOf, textKeys, whichPods } from '../file/fields.ts';
import { textProblem } from '../language/text-match.ts';
import { pageKeys, Pages, statusProblem, type Page, type Server } from '../pages.ts';
import { defineVerb } from '../step.ts';
import { eventually, insist, onAny, onEvery } from '../waiting.ts';

const schema = z
  .strictObject({
    ...pageKeys({ service: 'The name of a Service.', path: '/' }),
    pods: whichPods.describe(
      "Whether `all` of the Service's ready pods must hold, or `any`. Default: `any`; with `absent`, `all`.",
    ),
    status: z.int().min(100).max(599).optional().describe('The status. Default: any from 200 to 299.'),
    ...textKeys,
  })
  .check(
    oneOf(['service', 'pod']),
    oneOf(['contains', 'matches'], { required: false }),
    needs('pods', ['service']),
    needs('absent', ['contains', 'matches']),
  );

export const http = defineVerb({
  summary: 'Waits until a page of a Service or a pod is as described.',
  schema,
  waits: true,
  saves: ['body', 'status'] satisfies (keyof Page)[],
  async run(args, step) {
    const { path = '/', status = 200, absent, pods = absent ? 'all' : 'any' } = args;
    const pages = new Pages(step, { ...args, path });
    const attempt = async (signal: AbortSignal) => {
      const servers = await pages.servers(signal, { orUnready: status >= 400 });
      const decided = new AbortController();
      const ask = async (server: Server) => {
        const page = await pages.get(server, AbortSignal.any([signal, decided.signal]));
        insist(statusProblem(page, args.status) ?? textProblem(page.body, args), pages.titleOf(server));
        return page;
      };
      const asked = servers.map(ask);
      return (pods === 'all' ? onEvery(asked).then(([first]) => first) : onAny(asked)).finally(() => decided.abort());
    };
    return eventually(step, attempt).finally(() => pages.close());
  },
});
