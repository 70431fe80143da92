import { NotYet } from '../base/poll.ts';

/** In the order in which they are tried. */
export type Proof = 'registration' | 'rollout' | 'endpoint' | 'connection' | 'certificate' | 'call';

/** One of the proofs of a webhook's readiness does not hold. */
export class Unproven extends NotYet {
  readonly proof: Proof;

  constructor(proof: Proof, seen: string) {
    super(`${proof}: ${seen}`);
    this.proof = proof;
  }
}

/** The user's probe cannot reach the webhook, however long it is tried. */
export class UselessProbe extends Error {}

/** Sorts the API server's own words for a failed call. */
export function failedCall(reason: string): Unproven {
  const causes: [Proof, RegExp][] = [
    ['certificate', /x509:|tls: |root certificates/],
    ['endpoint', /no endpoints available|service "[^"]*" not found/],
    ['connection', /dial tcp|connection refused|connection reset/],
  ];
  const [proof = 'call'] = causes.find(([, pattern]) => pattern.test(reason)) ?? [];
  return new Unproven(proof, `the API server's call failed: ${reason}`);
}
