// Preloaded into the tests that need no cluster, and into every Node process that they start.
import { Socket } from 'node:net';

const allowed = Socket.prototype.connect;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === 'object' ? first.host : second;
  if (typeof host !== 'string' || /^(localhost|127(\.\d+){3}|::1)$/.test(host)) return allowed.apply(this, args);
  this.connecting = true;
  process.nextTick(() => this.destroy(new Error(`this test may connect only to the loopback address, not to ${host}`)));
  return this;
};

export function allowConnections() {
  Socket.prototype.connect = allowed;
}
