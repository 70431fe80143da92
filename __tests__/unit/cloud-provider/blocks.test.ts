import { expect, test } from '@jest/globals';
import { addressesOf, blockFor, contains } from '../../../src/cloud-provider/blocks.ts';

test.each([
  [{ Subnet: '172.18.0.0/16' }, '172.18.0.2', '172.18.254.128/25'],
  [{ Subnet: '172.18.0.0/16' }, '172.18.0.3', '172.18.254.0/25'],
  [{ Subnet: '192.168.16.0/20' }, '192.168.16.2', '192.168.31.160/27'],
  [{ Subnet: '10.1.2.0/24' }, '10.1.2.2', '10.1.2.232/29'],
  [{ Subnet: '172.30.0.0/16', IPRange: '172.30.255.0/24' }, '172.30.255.1', '172.30.127.0/25'],
  [{ Subnet: 'fc00:f853:ccd:e793::/64' }, 'fc00:f853:ccd:e793::2', 'fc00:f853:ccd:e793:ffff:ffff:ffff:fe80/121'],
])('in %j, the node %s has the block %s', (subnet, node, block) => {
  expect(blockFor(subnet, node)).toBe(block);
  expect(addressesOf(block).filter((address) => !contains(subnet.Subnet, address))).toEqual([]);
});

test("no two nodes share an address, and none is in Docker's half", () => {
  const blocks = Array.from({ length: 253 }, (_, n) => blockFor({ Subnet: '172.18.0.0/16' }, `172.18.0.${n + 2}`));
  const addresses = blocks.flatMap(addressesOf);
  expect(new Set(addresses).size).toBe(253 * 126);
  expect(addresses.filter((address) => Number(address.split('.')[2]) < 128)).toEqual([]);
});

test.each([
  ['10.1.2.0/24', '10.1.2.15'],
  ['10.1.2.0/28', '10.1.2.2'],
])('%s has no room for the node %s', (Subnet, node) => {
  expect(() => blockFor({ Subnet }, node)).toThrow(/has no room .* Use a larger network/);
});
