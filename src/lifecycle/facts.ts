import type { Plan } from '../inputs/plan.ts';
import type { Started } from './up.ts';

/** The job summary's table about the cluster. */
export function factsOf(plan: Plan, { session, tools, dockerVersion }: Started): Record<string, string[]> {
  const { http, tls } = session?.registry ?? {};
  const images = session?.ownership === 'made' ? plan.nodeImages.map((image) => image.replace(/@.*/, '')) : [];
  const facts = {
    Nodes: session?.nodes.map(({ name }) => name) ?? [],
    Versions: [...images, ...(tools?.versions ?? []), ...(dockerVersion ? [`Docker ${dockerVersion}`] : [])],
    Registry: http ? [http.address, http.service] : [],
    'TLS registry': tls ? [tls.address, tls.service] : [],
  };
  return Object.fromEntries(Object.entries(facts).filter(([, values]) => values.length > 0));
}
