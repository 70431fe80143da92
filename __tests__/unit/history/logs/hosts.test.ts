import { expect, test } from '@jest/globals';
import { hostsIn } from '../../../../src/history/logs/hosts.ts';

test.each<[string, string[]]>([
  ['waiting for db:5432', ['db:5432']],
  ['waiting for redis...', ['redis']],
  ['dial tcp: lookup redis on 10.96.0.10:53: no such host', ['redis']],
  ['dial tcp: lookup redis.shop.svc.cluster.local: no such host', ['redis.shop.svc.cluster.local']],
  ['dial tcp 10.96.0.7:443: connect: connection refused', ['10.96.0.7:443']],
  ['dial tcp [fd00::7]:443: i/o timeout', ['[fd00::7]:443']],
  ['Error: getaddrinfo ENOTFOUND db', ['db']],
  ['Get "http://api/ready": EOF', ['api']],
  ['could not translate host name "db" to address', ['db']],
  ['connection to server at "db" (10.96.0.7), port 5432 failed', ['10.96.0.7', 'db']],
  ["Can't connect to MySQL server on 'mysql' (115)", ['mysql']],
  ['host not found in upstream "api:8080" in /etc/nginx/nginx.conf:12', ['api:8080']],
  ["HTTPConnectionPool(host='api', port=8080): Max retries exceeded", ['api:8080']],
  ['curl: (7) Failed to connect to api port 80 after 1 ms', ['api:80']],
  ["Couldn't resolve server kafka-headless:29092", ['kafka-headless:29092']],
  ["can't connect to remote host (10.96.0.7)", ['10.96.0.7']],
  ['curl: (6) Could not resolve host: api', ['api']],
  ["nc: bad address 'db'", ['db']],
  ['java.net.UnknownHostException: kafka', ['kafka']],
  ['Connection to node -1 (kafka/10.96.0.7:9092) could not be established', ['10.96.0.7:9092', 'kafka:9092']],
  ['postgres://app:p@ss:1234@db:5432/shop', ['db:5432']],
  ['jdbc:postgresql://db:5432/shop', ['db:5432']],
  ['root:12345@tcp(mysql:3306)/shop', ['mysql:3306']],
  ['password:12345 token="admin:4321" secret=10.1.2.3', []],
  ['main.go:41 at 10:02:11 on 2026-01-05t10:02, listening on 0.0.0.0:8080 and localhost:9090', []],
])('%s', (text, hosts) => {
  expect(hostsIn(text).sort()).toEqual(hosts);
});
