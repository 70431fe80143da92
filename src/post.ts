import { runInFrame } from './commands/frame.ts';
import { postStep } from './commands/post-step.ts';

await runInFrame('step', postStep);
