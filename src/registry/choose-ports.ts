import { InputError } from '../base/errors.ts';
import { freePort, isPortTaken } from '../docker/ports.ts';
import type { RegistryPorts, Scheme } from './layout.ts';

export const portInputs: Record<Scheme, string> = { http: 'registry_port', tls: 'registry_tls_port' };

const usualPort = 5000;

export interface PortWishes {
  schemes: Scheme[];
  asked: RegistryPorts;
}

/** `reserve` says whether no other job is about to take the port. */
export async function choosePorts(
  { schemes, asked }: PortWishes,
  reserve: (port: number) => Promise<boolean>,
): Promise<RegistryPorts> {
  // In this order: a job gives up its reservation once it listens, and must not find our look in its way before that.
  const isOurs = async (port: number) => (await reserve(port)) && !(await isPortTaken(port));
  const ports: RegistryPorts = {};
  for (const scheme of schemes) {
    const port = asked[scheme];
    if (port && !(await isOurs(port))) {
      const message = `port ${port} is taken on this machine. Choose another, or leave ${portInputs[scheme]} out to get a free one.`;
      throw new InputError({ subject: portInputs[scheme], message });
    }
    const isUsual = !port && scheme === 'http' && asked.tls !== usualPort && (await isOurs(usualPort));
    ports[scheme] = port ?? (isUsual ? usualPort : await freePort());
  }
  return ports;
}
