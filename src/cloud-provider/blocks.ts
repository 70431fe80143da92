import { isIPv6 } from 'node:net';
import { Address4, Address6 } from 'ip-address';
import { seeManual } from '../base/manual.ts';

/** One subnet of a Docker network, as `docker network inspect` gives it. */
export interface Subnet {
  Subnet: string;
  /** The part that Docker takes addresses from, if not all. */
  IPRange?: string;
}

export type Family = 'IPv4' | 'IPv6';

export const familyOf = (address: string): Family => (isIPv6(address.replace(/\/\d+$/, '')) ? 'IPv6' : 'IPv4');

const kinds = { IPv4: { Address: Address4, bits: 32 }, IPv6: { Address: Address6, bits: 128 } };

function parse(cidr: string) {
  const { Address, bits } = kinds[familyOf(cidr)];
  const parsed = new Address(cidr);
  const hostBits = bits - parsed.subnetMask;
  const format = (value: bigint) => Address.fromBigInt(value).correctForm();
  return { start: parsed.startAddress().bigInt(), size: 1n << BigInt(hostBits), bits, hostBits, format };
}

export function contains(cidr: string, address: string): boolean {
  if (familyOf(cidr) !== familyOf(address)) return false;
  const { start, size } = parse(cidr);
  const offset = parse(address).start - start;
  return offset >= 0n && offset < size;
}

/**
 * The addresses that belong to the cluster with this node, as a CIDR. Docker gives a container the lowest free address,
 * so the blocks fill the other half of the subnet, from its end. The node's own address says which block: no other
 * container has that, so clusters that share the network need no agreement, and leave no claim behind.
 */
export function blockFor({ Subnet, IPRange }: Subnet, nodeAddress: string): string {
  const { start, size, bits, hostBits, format } = parse(Subnet);
  const dockersStart = IPRange ? parse(IPRange).start : start;
  const half = size / 2n;
  const halfStart = dockersStart < start + half ? start + half : start;
  // A /16 has 256 blocks of 128, and a /24 has 16 of 8.
  const blockBits = Math.min(Math.floor((hostBits - 1) / 2), 7);
  const index = parse(nodeAddress).start - dockersStart;
  const first = halfStart + half - ((index + 1n) << BigInt(blockBits));
  if (blockBits < 2 || index < 0n || first <= halfStart) {
    throw new Error(
      `the Docker network's subnet ${Subnet} has no room for load balancers beside its containers. Use a larger network, or remove some containers from it. ${seeManual('a-loadbalancer-does-not-work')}`,
    );
  }
  return `${format(first)}/${bits - blockBits}`;
}

/** Without the first and the last, which may be the subnet's own. */
export function addressesOf(block: string): string[] {
  const { start, size, format } = parse(block);
  return Array.from({ length: Number(size) - 2 }, (_, index) => format(start + BigInt(index + 1)));
}
