import { partsOf, shortSubject, subjectOf, type Implied, type Trouble } from '../trouble.ts';

const kinds: Record<string, string> = {
  secret: 'Secret',
  configmap: 'ConfigMap',
  serviceaccount: 'ServiceAccount',
  persistentvolumeclaim: 'PersistentVolumeClaim',
};

const notFound = new RegExp(`\\b(${Object.keys(kinds).join('|')})s? "([a-z\\d][\\w.-]*)" not found`, 'i');

/** The object that the kubelet, the scheduler or the API server says is not there. */
export function missingObjects({ subject, clues = [], evidence, isOfDeletion, reason }: Trouble): Implied[] {
  // A clean-up that does not find what it would remove has itself to blame. An error about a custom resource is told with that.
  if (isOfDeletion || (reason === 'repeated-error' && clues[0]?.names)) return [];
  const { namespace } = partsOf(subject);
  return clues.slice(0, 1).flatMap(({ text }) => {
    const [said, word = '', name = ''] = notFound.exec(text) ?? [];
    const kind = kinds[word.toLowerCase()];
    if (!said || !kind || !namespace) return [];
    const missing = subjectOf(namespace, kind, name);
    return {
      subject: missing,
      reason: 'missing-object',
      isLack: true,
      message: `does not exist, and ${shortSubject(subject)} needs it: ${said}`,
      brief: 'does not exist',
      evidence: evidence.filter((each) => each.text.includes(said)),
      needs: [missing],
    };
  });
}
