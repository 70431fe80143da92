import { requireNode } from './base/node-version.ts';

requireNode();
const [{ runInFrame }, { postStep }] = await Promise.all([
  import('./commands/frame.ts'),
  import('./commands/post-step.ts'),
]);
await runInFrame('step', postStep);
