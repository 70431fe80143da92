// Preloaded into every Node process of a job. kindguard starts its own programs by their path, where no stub can stand
// in, so they call one themselves before they run.
import { spawnSync } from 'node:child_process';

const program = /(recorder|uploader)\.mjs$/.exec(process.argv[1] ?? '')?.[1];
if (program && spawnSync('announce', [program], { stdio: ['ignore', 'ignore', 'inherit'] }).status) process.exit(1);
