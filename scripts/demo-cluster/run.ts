import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { ensureImage } from '../../__tests__/support/docker.ts';
import { flagsFor, projectRoot, testImages, testInputs } from '../../__tests__/support/environment.ts';

// Ctrl-C reaches the running command too. This process stays, to tear down after it.
process.on('SIGINT', () => undefined);

await ensureImage(testImages.busybox);
const checks = relative('.', join(import.meta.dirname, 'checks.yaml'));
const report = 'demo-report.html';
const isUp = await kindguard('up', ...flagsFor({ ...testInputs, load_images: testImages.busybox }));
const hasPassed = isUp && (await kindguard('check', checks, '--test=a pushed image runs on both nodes'));
if (hasPassed) console.log('\nThe next test is broken on purpose.');
const hasFailed = hasPassed && !(await kindguard('check', checks, '--test=the shop starts'));
const isExplained = hasFailed && (await kindguard('explain', `--html=${report}`));
// An `up` that fails has cleaned up, and may have failed because another demo has the name.
const isDown = isUp && (await kindguard('down'));
if (isExplained) console.log(`\nOpen the report in a browser: ${pathToFileURL(report).href}`);
process.exitCode = isExplained && isDown ? 0 : 1;

async function kindguard(...args: string[]): Promise<boolean> {
  console.log(`\n$ kindguard ${args.filter((arg) => !arg.startsWith('--')).join(' ')}`);
  const { failed } = await execa(
    process.execPath,
    [join(projectRoot, 'dist/cli.mjs'), ...args, '--cluster-name=demo'],
    {
      env: { IMAGE: testImages.busybox },
      stdio: 'inherit',
      reject: false,
    },
  );
  return !failed;
}
