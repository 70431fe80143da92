import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { messageOf } from '../../../src/base/errors.ts';
import { issueCertificate } from '../../../src/registry/certificates.ts';
import { upload } from '../../../src/registry/client.ts';
import { imageOfFiles } from '../../../src/registry/image.ts';

const issued = await issueCertificate(['localhost', '127.0.0.1', '::1', 'registry-tls.kindguard']);
const [ca, server] = [new X509Certificate(issued.ca), new X509Certificate(issued.certificate)];

test('the certificate is for the names that were asked for, and signed by the CA', () => {
  expect([ca.ca, server.ca, server.verify(ca.publicKey)]).toEqual([true, false, true]);
  expect(server.checkHost('registry-tls.kindguard')).toBeDefined();
  expect(server.checkIP('::1')).toBeDefined();
  expect(server.checkHost('other.test')).toBeUndefined();
});

test("the only key that comes out is the server's, and never the CA's", () => {
  const keys = JSON.stringify(issued).match(/BEGIN [A-Z ]*KEY/g);
  const key = createPrivateKey(issued.key);
  expect([keys?.length, server.checkPrivateKey(key), ca.checkPrivateKey(key)]).toEqual([1, true, false]);
});

test("a push trusts this CA, and not another cluster's", async () => {
  const registry = createServer({ cert: issued.certificate, key: issued.key }, (request, response) => {
    request.resume().on('end', () => response.writeHead(request.method === 'HEAD' ? 200 : 201).end());
  });
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  const address = `localhost:${(registry.address() as AddressInfo).port}`;
  const image = await imageOfFiles({ a: 'a' });
  const push = (ca: string) =>
    upload({ address, ca, signal: AbortSignal.timeout(30_000) }, { repository: 'a', tag: '1' }, image);
  try {
    await push(issued.ca);
    expect(await push((await issueCertificate(['localhost'])).ca).catch(messageOf)).toMatch(/failed: .*certificate/);
  } finally {
    registry.close().closeAllConnections();
  }
});
