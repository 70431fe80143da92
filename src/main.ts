import { runInFrame } from './commands/frame.ts';
import { mainStep } from './commands/main-step.ts';

await runInFrame('step', mainStep);
