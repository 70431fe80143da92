import { execa } from 'execa';
import { succeeded, type TestCluster } from '../../../__tests__/support/cluster-handle.ts';
import { docker } from '../../../__tests__/support/docker.ts';
import { sampleName } from './sample-image.ts';

export interface Way {
  pullPolicy: string;
  /** Moves the sample. `image` is the name for the pod, if it needs another. `memory` is the peak, in bytes. */
  move: (cluster: TestCluster) => Promise<{ image?: string; memory?: number }>;
}

const reportMemory = `--import=data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

const kindguard =
  (...args: string[]): Way['move'] =>
  async (cluster) => {
    const { stderr } = succeeded(
      await cluster.kindguard([...args, sampleName], { env: { NODE_OPTIONS: reportMemory } }),
    );
    return { memory: Number(/^peak (\d+)/m.exec(stderr)?.[1]) * 1024 };
  };

export const ways: Record<string, Way> = {
  'kind load': {
    pullPolicy: 'Never',
    async move({ session, name }) {
      await execa(session().tools?.kind ?? '', ['load', 'docker-image', `--name=${name}`, sampleName]);
      return {};
    },
  },
  load: { pullPolicy: 'Never', move: kindguard('load') },
  'push --mirror': { pullPolicy: 'Always', move: kindguard('push', '--mirror') },
  'docker push': {
    pullPolicy: 'Always',
    async move({ session }) {
      const image = `${session().registry?.http?.address}/app:dev`;
      await docker(['tag', sampleName, image]);
      await docker(['push', image]).finally(() => docker(['rmi', image]));
      return { image };
    },
  },
};
