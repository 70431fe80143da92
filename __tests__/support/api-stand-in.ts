import { afterAll } from '@jest/globals';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { Api } from '../../src/kube/api.ts';
import { serveDownloads, type Answer, type DownloadServer } from './download-server.ts';
import { kubeconfigOf } from './faults/fake-kind.ts';

/** Makes API servers on loopback whose paths give their answers in turn. They last until the file's tests end. */
export function useApiStandIns(): (answers: Record<string, Answer[]>) => Promise<DownloadServer & { api: Api }> {
  const servers: DownloadServer[] = [];
  afterAll(() => servers.forEach(({ close }) => close()));
  return async (answers) => {
    const server = await serveDownloads(answers);
    servers.push(server);
    const config = new KubeConfig();
    config.loadFromString(kubeconfigOf('stand-in', server.origin));
    return { ...server, api: new Api(config) };
  };
}
