import { afterAll } from '@jest/globals';
import { createSandbox } from './sandbox.ts';
import { startSecretsApi } from './secrets-api.ts';

/** For a whole file: the stand-in for an API server, and a sandbox whose context `fake` leads to it. */
export async function useSecretsApi() {
  const [api, sandbox] = [await startSecretsApi(), createSandbox()];
  sandbox.env.KUBECONFIG = sandbox.write('kubeconfig', api.kubeconfig);
  afterAll(async () => {
    await sandbox.kindguard(['down']);
    api.stop();
    sandbox.remove();
  });
  return { api, sandbox };
}
