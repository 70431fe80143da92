import { InputError } from '../base/errors.ts';
import { freePort, isPortTaken } from '../cluster/ports.ts';
import type { RegistryPorts, Scheme } from './layout.ts';

export const portInputs: Record<Scheme, string> = { http: 'registry_port', tls: 'registry_tls_port' };

const usualPort = 5000;

export interface PortWishes {
  schemes: Scheme[];
  asked: RegistryPorts;
}

/** `reserve` says whether a port that nothing listens on is ours to take. */
export async function choosePorts(
  { schemes, asked }: PortWishes,
  reserve: (port: number) => Promise<boolean>,
): Promise<RegistryPorts> {
  const isOurs = async (port: number) => !(await isPortTaken(port)) && (await reserve(port));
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
