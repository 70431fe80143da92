import { requireNode } from './base/node-version.ts';

requireNode();
const [{ runInFrame }, { mainStep }] = await Promise.all([
  import('./commands/frame.ts'),
  import('./commands/main-step.ts'),
]);
await runInFrame('step', mainStep);
