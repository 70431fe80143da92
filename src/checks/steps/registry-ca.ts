import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { text } from '../file/fields.ts';
import { rethrowRefusal } from '../object-names.ts';
import { defineVerb } from '../step.ts';

export const registryCa = defineVerb({
  summary: "Gives the TLS registry's CA to the step's namespace, as the key `ca.crt` of a ConfigMap.",
  schema: z.union([
    z.null(),
    z.strictObject({ configMap: text.optional().describe('Its name. Default: `registry-ca`.') }),
  ]),
  async run(args, { world: { signal }, target, namespace }) {
    const ca = target.session?.registry?.tls?.ca;
    if (!ca) throw new Error('this cluster has no TLS registry. Set the input "registry" to true or tls.');
    const name = args?.configMap ?? 'registry-ca';
    const body = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name },
      data: { 'ca.crt': readFileSync(ca, 'utf8') },
    };
    const path = `/api/v1/namespaces/${namespace}/configmaps/${encodeURIComponent(name)}`;
    await target.api
      .patch('apply', path, { signal, body, query: { fieldManager: 'kindguard', force: true } })
      .catch((error: unknown) => rethrowRefusal(error, `configmap/${name}`));
  },
});
