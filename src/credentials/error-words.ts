// A list, and no rule such as "any word": `password: swordfish` is an assignment, and so is `password: secret`.
const words = `
  a an the it its this is was has have does did no not must cannot can't could couldn't unable failed failure error
  expired invalid missing empty malformed revoked required unsupported unknown unexpected expected illegal incorrect
  unauthorized unauthenticated forbidden denied refused rejected timeout timed EOF differs lacks crashed
`;

// Common in passwords too, so they count only with what follows them in an error.
const phrases = [
  String.raw`(?:secrets?|configmaps?|serviceaccounts?|namespaces?|pods?|Get|Post|Put|Patch|Delete|Head) \\{0,3}"`,
  String.raw`(?:open|read|stat|lstat|mkdir) /`,
  String.raw`(?:pass|fail|skipped) \(\d`,
  String.raw`(?:x509|tls|oauth2|rpc error|json|yaml|pq|FATAL): `,
  String.raw`(?:pod|deployment|statefulset|daemonset|job|service|secret|configmap|cm)/[a-z0-9.-]{1,253}:? `,
  ...['context (?:deadline|canceled)', 'connection re', 'dial (?:tcp|udp|unix)', 'permission denied', 'access denied'],
  ...['token (?:is|has|contains|expired)', 'signature is', 'key (?:is|not)', 'object \\\\?"', 'resource name may'],
  ...[
    'admission webhook',
    'server message',
    'Internal error',
    'Operation cannot',
    'authentication (?:failed|required)',
    'bad request',
  ],
];

/** A pattern for how an error goes on after a colon. */
export const errorWords = [
  String.raw`(?:${words.trim().split(/\s+/).join('|')})(?=[:.,)]?(?:\s|$)|\\?")`,
  ...phrases,
].join('|');
