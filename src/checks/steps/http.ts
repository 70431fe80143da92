import * as z from 'zod';
import { NotYet } from '../../base/poll.ts';
import { lastLines } from '../../base/text.ts';
import { needs, oneOf, text, textKeys } from '../file/fields.ts';
import { textProblem } from '../language/text-match.ts';
import { Pages, type Page, type Server } from '../pages.ts';
import { defineVerb } from '../step.ts';
import { eventually, insist } from '../waiting.ts';

const schema = z
  .strictObject({
    service: text.optional().describe('The name of a Service. One ready pod must hold; with `absent`, every one.'),
    pod: text.optional().describe('The name of a pod.'),
    port: z
      .union([z.int().min(1).max(65_535), text])
      .optional()
      .describe('A number or a name. Default: 80, or 443 with `tls`.'),
    path: z
      .string()
      .regex(/^\/[!-~]*$/, 'must start with "/", and be percent-encoded.')
      .optional()
      .describe('Default: `/`.'),
    tls: z.boolean().optional().describe('Uses HTTPS. The certificate is not verified.'),
    serviceAccount: text.optional().describe('Sends a token of this service account: `name` or `namespace/name`.'),
    status: z.int().min(100).max(599).optional().describe('The status. Default: any from 200 to 299.'),
    ...textKeys,
  })
  .check(
    oneOf(['service', 'pod']),
    oneOf(['contains', 'matches'], { required: false }),
    needs('absent', ['contains', 'matches']),
  );

type Args = z.infer<typeof schema>;

export const http = defineVerb({
  summary: 'Waits until a page of a Service or a pod is as described: for metrics and health pages.',
  schema,
  waits: true,
  saves: ['body', 'status'] satisfies (keyof Page)[],
  async run(args, step) {
    const { service, tls, port = tls ? 443 : 80, path = '/', status = 200, absent } = args;
    const pages = new Pages(step, { ...args, port, path });
    const attempt = async (signal: AbortSignal) => {
      const servers = await pages.servers(signal, { orUnready: status >= 400 });
      const decided = new AbortController();
      const ask = async (server: Server) => {
        const page = await pages.get(server, AbortSignal.any([signal, decided.signal]));
        const pod = `pod/${server.pod.metadata.name}`;
        insist(pageProblem(args, page), `${path} of ${service ? `service/${service} (${pod})` : pod}`);
        return page;
      };
      return (absent ? onEvery : onAny)(servers.map(ask)).finally(() => decided.abort());
    };
    return eventually(step, attempt).finally(() => pages.close());
  },
});

/** One pod that does not hold settles it, even if another did not answer. */
async function onEvery(asked: Promise<Page>[]): Promise<Page | undefined> {
  const errors = (await Promise.allSettled(asked)).flatMap((each) =>
    each.status === 'rejected' ? [each.reason as unknown] : [],
  );
  if (errors.length > 0) throw errors.find((error) => error instanceof NotYet) ?? errors[0];
  return asked[0];
}

/** A pod that did not answer might have been the one that holds. */
const onAny = (asked: Promise<Page>[]): Promise<Page> =>
  Promise.any(asked).catch((failure: unknown) => {
    const errors = (failure as AggregateError).errors as unknown[];
    throw errors.find((error) => !(error instanceof NotYet)) ?? errors[0];
  });

function pageProblem(args: Args, { status, body }: Page): string | undefined {
  if (args.status ? status === args.status : status >= 200 && status < 300) return textProblem(body, args);
  return `the status is ${status}, not ${args.status ?? '2xx'}\n${lastLines(body.trim(), 5)}`.trim();
}
