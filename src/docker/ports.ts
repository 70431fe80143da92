import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { codeOf } from '../base/errors.ts';

/** `localhost` can mean either address, and macOS lets a second program bind beside one that listens on all of them. */
export async function isPortTaken(port: number): Promise<boolean> {
  if ((await Promise.all(['127.0.0.1', '::1'].map((host) => answers(host, port)))).includes(true)) return true;
  return borrowPort(port).then(
    () => false,
    // Docker may bind a low port that this user may not.
    (error: unknown) => codeOf(error) === 'EADDRINUSE',
  );
}

export const freePort = (): Promise<number> => borrowPort(0);

async function borrowPort(port: number): Promise<number> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return address.port;
}

async function answers(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(1000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
