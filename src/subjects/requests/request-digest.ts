// Times are milliseconds since the epoch.

/** What the journal keeps of the audit log. */
export type RequestDigest = Refusal | Rewriting | Interest;

export interface Requester {
  /** Such as `system:serviceaccount:shop:api` or `kubernetes-admin`. Empty with the code 401. */
  user: string;
  /** The program's name from its user agent, such as `kubectl` or `helm`. */
  program: string;
  /** The uid of the pod that the token was issued to. */
  podUid?: string;
  podName?: string;
  /** Where the request came from: with the code 401, the only sign of its pod. Some networks give the node's. */
  address?: string;
}

export interface RequestTarget {
  /** Empty for the core group. */
  group: string;
  version?: string;
  /** The plural. */
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

export interface Recurrence {
  count: number;
  firstAt: number;
  lastAt: number;
  /** The time between the last two bursts, to tell when the next is overdue. */
  lastGap?: number;
}

/** Requests of one requester that failed alike, for a reason that is not routine. */
export interface Refusal extends RequestTarget, Recurrence {
  type: 'refusal';
  by: Requester;
  verb: string;
  code: number;
  /** RBAC refused it, and not admission or validation. */
  isUnauthorised: boolean;
  /** The server's latest words. */
  message: string;
  /**
   * The `generateName` of a create with no name, if the message has it. The log does not name what such a request
   * creates, so its `succeededAt` may be that of another object of the kind in that namespace.
   */
  generateName?: string;
  /** When the same request went through, if it has since the last refusal. */
  succeededAt?: number;
}

/** An object that really changes again and again. */
export interface Rewriting extends RequestTarget, Recurrence {
  type: 'rewriting';
  writers: Requester[];
}

/** A pod that watches or writes a kind of custom resource, and so may be its controller. */
export interface Interest extends Pick<RequestTarget, 'group' | 'resource' | 'namespace'> {
  type: 'interest';
  by: Requester;
  writes: boolean;
  writesStatus?: boolean;
}
