import { postStep } from './commands/post-step.ts';
import { runStep } from './github/step.ts';

await runStep(postStep);
