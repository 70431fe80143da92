/** A request to the API, with nothing of HTTP's transport. */
export interface ApiRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  accept: string;
  body: Buffer;
}

export interface Answer {
  code?: number;
  /** Default: JSON. */
  type?: string;
  body: string | Uint8Array;
  /** kubectl prints each. */
  warnings?: string[];
  /** A watch, or a log that is followed. Time stands still, so no more comes. */
  staysOpen?: boolean;
}

export const json = (data: unknown): Answer => ({ body: `${JSON.stringify(data)}\n` });

const codes = { BadRequest: 400, Unauthorized: 401, Forbidden: 403, NotFound: 404, InternalError: 500 };

/** Answered with a Status, as the API server does. */
export class Refusal extends Error {
  readonly answer: Answer;

  constructor(reason: keyof typeof codes, message: string, details?: { name: string; group?: string; kind: string }) {
    super(message);
    const code = codes[reason];
    const status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure' };
    this.answer = { ...json({ ...status, message, reason, details, code }), code };
  }
}
