import { mainStep } from './commands/main-step.ts';
import { runStep } from './github/step.ts';

await runStep(mainStep);
