// An operator that installs packages on every node, and uninstalls them only when asked to.
import { exitOnSigterm, reconcileOnChange } from '../../lib/controller.mjs';
import { list } from '../../lib/kubernetes.mjs';
import { serveWebhook } from '../../lib/webhook.mjs';
import { podsPath } from './pods.mjs';
import { reconcileSetup, setupsPath } from './setup.mjs';
import { review } from './validation.mjs';

exitOnSigterm();
await serveWebhook({ type: 'validating', name: 'packages', review });
await reconcileOnChange([setupsPath, podsPath], async () => {
  for (const setup of await list(setupsPath)) await reconcileSetup(setup);
});
