// Helm's errors quote values, rendered manifests and hook logs, in no fixed form. So no part of a message is kept:
// it only chooses one of these phrases.
const causes: [sign: RegExp, phrase: string][] = [
  [/failed calling webhook/, 'an admission webhook could not be called'],
  [/denied (the )?request/, 'admission denied a request'],
  [/(pre|post)-(install|upgrade|delete|rollback)/, 'a hook failed'],
  [/deadline exceeded|timed out|timeout waiting/, 'it timed out'],
  [/stalled resources/, 'a resource stalled'],
  [/specifications of the schema/, "the values do not fit the chart's schema"],
  [/template: |(parse|execution) error/, 'a template did not render'],
  [/no matches for kind|resource mapping not found/, 'a kind is not installed'],
  [/invalid ownership metadata/, 'an object belongs to another release'],
  [/is forbidden/, 'a request was forbidden'],
  [/is invalid|error validating|failed to create typed patch/, 'the server refused an object as invalid'],
];

/** Whether the messages of this API group's controller can quote a release's values. */
export const quotesValues = (apiVersion = ''): boolean => /^(helm|kustomize)\.toolkit\.fluxcd\.io\//.test(apiVersion);

/** The same for the name of a pod or a program. A shard, or a chart's release name, adds to either end of it. */
export const isQuotingController = (name: string): boolean => /(helm|kustomize)-controller/.test(name);

/** All that is recorded of such a message: its phrase, and the controller's own words that the guard looks for. */
export const keptFluxMessage = (message: string): string =>
  [/^Running 'install' action|uninstall remediation/.exec(message)?.[0], fixedPhrase(message)]
    .filter(Boolean)
    .join(': ');

/** All that may be quoted of such a message. A phrase is its own. */
export function fixedPhrase(message = ''): string | undefined {
  const [error = ''] = message.split('Last Helm logs:', 1);
  return causes.find(([sign, phrase]) => sign.test(error) || error.endsWith(phrase))?.[1];
}

/** Why an action failed, if the message is of a known sort. */
export function causeIn(reason: string | undefined, message = ''): string | undefined {
  return reason?.endsWith('Failed') ? fixedPhrase(message) : undefined;
}
