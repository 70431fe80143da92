import type { World } from '../base/world.ts';
import { docker, onNode, shell } from '../docker/docker.ts';
import { blockFor, contains, type Subnet } from './blocks.ts';

interface Inspected {
  /** The network that it was created on, which is its `eth0`. */
  HostConfig: { NetworkMode: string };
  NetworkSettings: { Networks: Record<string, { IPAddress?: string; GlobalIPv6Address?: string } | undefined> };
}

/** A block for each IP family that the node has. */
export async function findBlocks(world: World, node: string): Promise<string[]> {
  const [container] = JSON.parse(await docker(world, ['container', 'inspect', node])) as [Inspected];
  const name = container.HostConfig.NetworkMode;
  const [network] = JSON.parse(await docker(world, ['network', 'inspect', name])) as [
    { Name: string; IPAM: { Config: Subnet[] | null } },
  ];
  const { IPAddress, GlobalIPv6Address } = container.NetworkSettings.Networks[network.Name] ?? {};
  const blocks = [IPAddress, GlobalIPv6Address].flatMap((address = '') => {
    const subnet = address && network.IPAM.Config?.find(({ Subnet }) => contains(Subnet, address));
    return subnet ? blockFor(subnet, address) : [];
  });
  if (blocks.length === 0) throw new Error(`${node} has no address on the Docker network "${network.Name}"`);
  return blocks;
}

// An address only makes the node answer ARP or NDP for it: kube-proxy takes the packets before they reach a socket.
// An IPv6 one is deprecated from the start, or the node would send its own requests from it.
// Neighbours may remember another node, or an earlier cluster, for up to a minute. Setting the MAC address, even to what it
// is, has the kernel announce every address, and a node has no arping.
const hold = String.raw`
  held=$(for block in $1; do ip -oneline address show dev eth0 to "$block"; done | tr -s ' ' | cut -d ' ' -f 4)
  for each in $held; do
    [[ " $2 " == *" ${'$'}{each%/*} "* ]] || ip address delete "$each" dev eth0
  done
  added=
  for each in $2; do
    [[ $held != *"$each/"* ]] || continue
    if [[ $each == *:* ]]; then
      echo 1 >/proc/sys/net/ipv6/conf/eth0/ndisc_notify
      ip address replace "$each/128" dev eth0 nodad preferred_lft 0
    else
      echo 1 >/proc/sys/net/ipv4/conf/eth0/arp_notify
      ip address replace "$each/32" dev eth0
    fi
    added=1
  done
  [[ -z $added ]] || ip link set eth0 address "$(</sys/class/net/eth0/address)"`;

/** Afterwards the node has exactly these addresses of the blocks. */
export async function holdAddresses(world: World, node: string, blocks: string[], addresses: string[]): Promise<void> {
  await onNode(world, node, shell(hold, blocks.join(' '), addresses.join(' ')), { within: 15_000 });
}
