import { isIP, isIPv6 } from 'node:net';
import { firstLine } from '../base/text.ts';
import type { World } from '../base/world.ts';
import { onNode, shell } from '../docker/docker.ts';
import type { Address } from './backend.ts';
import { Unproven } from './unproven.ts';

export interface Peer {
  address: Address;
  /** The name that the certificate must be for. */
  serverName: string;
  /** In base64, as in the configuration. Without it the API server trusts the system's authorities. */
  caBundle: string | undefined;
}

// Not curl: a request that is no AdmissionReview could upset the webhook. Like Go, -partial_chain trusts any
// certificate of the bundle, not only a root. A dropped packet is not waited for, since the next attempt is quicker.
// The port gets a second to open first, since waiting in the node is far cheaper than another `docker exec`.
const script = `
bundle=$(cat)
timeout 1 bash -c 'until true <"/dev/tcp/$0/$1"; do sleep 0.1; done' "$1" "$2" 2>/dev/null || true
shift 2
connect() { timeout "$1" openssl s_client -brief -verify_return_error -partial_chain "\${@:2}" </dev/null 2>&1; }
status=0
if [[ $bundle ]]; then
  connect "$@" -no-CApath -CAfile <(printf '%s\\n' "$bundle") || status=$?
else
  connect "$@" || status=$?
fi
echo "exit $status"`;

const patienceSeconds = 1.5;

/** Connects from the node as its API server would. Throws unless the proofs of connection and certificate hold. */
export async function proveHandshake(world: World, node: string, peer: Peer): Promise<void> {
  const { address, serverName, caBundle = '' } = peer;
  const identity = isIP(serverName)
    ? ['-verify_ip', serverName]
    : ['-verify_hostname', serverName, '-servername', serverName];
  const connect = [String(patienceSeconds), '-connect', hostAndPort(address), ...identity];
  const command = shell(script, address.host, String(address.port), ...connect);
  judgeHandshake(await onNode(world, node, command, { input: Buffer.from(caBundle, 'base64'), within: 15_000 }), peer);
}

function judgeHandshake(output: string, { address, serverName, caBundle }: Peer): void {
  const where = `${address.label} (${hostAndPort(address)})`;
  const refusal = /verify error:num=(\d+):(.*)/.exec(output);
  if (refusal) {
    const [, code = '', reason = ''] = refusal;
    const trusted = caBundle ? "against the webhook's caBundle" : 'since the webhook has no caBundle';
    const fault = nameMismatches.includes(code) ? `is not for ${serverName}` : `does not verify ${trusted}`;
    throw new Unproven('certificate', `the certificate of ${where} ${fault}: ${reason}`);
  }
  // A server that wants the API server's client certificate ends the handshake, but only after showing its own.
  if (/^Verification: OK|alert (certificate required|bad certificate)/m.test(output)) return;
  if (/no certificate or crl found|PEM lib/.test(output)) {
    throw new Unproven('certificate', "the webhook's caBundle holds no PEM certificate");
  }
  if (/^exit 12[5-7]$/m.test(output)) throw new Error(`openssl did not run on the control plane: ${output.trim()}`);
  throw new Unproven('connection', `no TLS connection from the control plane to ${where}: ${connectionFault(output)}`);
}

// X509_V_ERR_HOSTNAME_MISMATCH and X509_V_ERR_IP_ADDRESS_MISMATCH
const nameMismatches = ['62', '64'];

const hostAndPort = ({ host, port }: Address): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

function connectionFault(output: string): string {
  if (/^exit 124$/m.test(output)) return `no answer in ${patienceSeconds}s`;
  if (/wrong version number|packet length too long/.test(output)) return 'it does not speak TLS';
  // OpenSSL's errors read "thread:error:code:library:function:reason:file:line".
  return /:error:\w+:[^:]*:[^:]*:([^:]+)/.exec(output)?.[1] ?? firstLine(output.trim());
}
