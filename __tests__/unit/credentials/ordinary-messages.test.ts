import { expect, test } from '@jest/globals';
import { CredentialFilter } from '../../../src/credentials/filter.ts';

const filtered = (text: string) => new CredentialFilter().apply(text);

test.each([
  'secret "serving-cert" not found',
  'failed to get secret: secrets "x" is forbidden',
  String.raw`{"error":"failed to get secret: Secret \"x\" not found"}`,
  "couldn't find key password in Secret shop/db",
  'failed to list *v1.Secret: secrets is forbidden',
  'invalid token: expired',
  'invalid token: expired.',
  'password authentication failed for user "app"',
  'MountVolume.SetUp failed for volume "db-credentials" : secret "db-credentials" not found',
  `Couldn't get secret shop/pull-secret: secret "pull-secret" not found`,
  'open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory',
  'reading /etc/tls/tls.key: permission denied',
  'failed to fetch token: serviceaccounts "app" not found',
  'failed to fetch anonymous token: unexpected status: 403 Forbidden',
  'failed to fetch oauth token: Post "https://ghcr.io/token": dial tcp: i/o timeout',
  'failed to load credentials: open /etc/cloud/config: no such file or directory',
  'error validating token: x509: certificate has expired',
  'cannot refresh token: context deadline exceeded',
  'invalid bearer token: token has expired',
  'pull access denied, repository does not exist or may require authorization: server message: insufficient_scope',
  'spec.auth.password: Required value',
  'spec.secret: Invalid value: "A_B"',
  'User "system:serviceaccount:external-secret:controller" cannot list resource "secrets"',
  'Failed to pull image "ghcr.io/acme/get-token:v1": not found',
  'line 7: "rotates the token": pass (1.2s)',
  '"rotates the token": the command exited with 1',
  'object: secret/db-password: differs at data.user (- expected, + seen)',
  '+ password: "${{ env.PASSWORD }}"',
  `pulled sha256:${'0123456789abcdef'.repeat(4)}`,
])('leaves %s', (text) => {
  expect(filtered(text)).toBe(text);
});

test.each([
  ['password: secret', 'password: [redacted]'],
  ['password: secrets', 'password: [redacted]'],
  ['password: pass', 'password: [redacted]'],
  ['password=expired', 'password=[redacted]'],
  ['password: "expired"', 'password: "[redacted]"'],
  ['password: expired.99', 'password: [redacted]'],
  ['password: the-horse', 'password: [redacted]'],
  ['password: open sesame', 'password: [redacted] sesame'],
  ['invalid token: abc123', 'invalid token: [redacted]'],
  ['invalid token: swordfish is expired', 'invalid token: [redacted] is expired'],
  ['failed to get secret: invalid token: abc123', 'failed to get secret: invalid token: [redacted]'],
  ['image "x" token:abc123', 'image "x" token:[redacted]'],
  ['\u001b[36mpassword=\u001b[0mswordfish', 'password=[redacted]'],
])('still filters %j', (text, expected) => {
  expect(filtered(text)).toBe(expected);
});
