import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { selfSignedCertificate } from './certificate.mjs';
import { namespace, patch } from './kubernetes.mjs';

/**
 * Serves an admission webhook on port 8443 with a new certificate, and tells the API server to trust it.
 * `name` is that of both the Service and the configuration; `review` turns an admission request into its response.
 */
export async function serveWebhook({ type, name, review }) {
  const { cert, key } = selfSignedCertificate(`${name}.${namespace}.svc`);
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    try {
      const { apiVersion, kind, request } = await json(incoming);
      const answer = { apiVersion, kind, response: { uid: request.uid, ...review(request) } };
      outgoing.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
    } catch (error) {
      outgoing.writeHead(400).end(error.message);
    }
  });
  await once(server.listen(8443), 'listening');
  await patch(`/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations/${name}`, [
    { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa(cert) },
  ]);
  console.log('the webhook is listening');
}
