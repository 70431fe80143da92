import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { ensureImage } from '../../__tests__/support/docker.ts';
import { flagsFor, projectRoot, testImages, testInputs } from '../../__tests__/support/environment.ts';

// Ctrl-C reaches the running command too. This process stays, to tear down after it.
process.on('SIGINT', () => undefined);

await ensureImage(testImages.busybox);
const checks = relative('.', join(import.meta.dirname, 'checks.yaml'));
const suite = relative('.', join(import.meta.dirname, 'shop.e2e.ts'));
const cli = join(projectRoot, 'dist/cli.mjs');
const report = 'demo-report.html';
const isUp = await kindguard('up', ...flagsFor({ ...testInputs, load_images: testImages.busybox }));
const hasPassed = isUp && (await kindguard('check', checks));
if (hasPassed) console.log('\nThe next test is broken on purpose.');
const hasFailed = hasPassed && !(await runSuite());
const isExplained = hasFailed && (await kindguard('explain', '--format=text', `--html=${report}`));
// An `up` that fails has cleaned up, and may have failed because another demo has the name.
const isDown = isUp && (await kindguard('down'));
if (isExplained) console.log(`\nOpen the report in a browser: ${pathToFileURL(report).href}`);
process.exitCode = isExplained && isDown ? 0 : 1;

/** kindguard finds its JUnit report by itself. */
async function runSuite(): Promise<boolean> {
  console.log(`\n$ node --test ${suite}`);
  const reporters = ['--test-reporter=dot', '--test-reporter-destination=stdout'];
  const junit = ['--test-reporter=junit', '--test-reporter-destination=demo-junit.xml'];
  const script = 'eval "$("$1" "$2" env --cluster-name=demo)" && exec "$1" --test "${@:3}"';
  const { failed } = await execa('bash', ['-c', script, 'bash', process.execPath, cli, ...reporters, ...junit, suite], {
    env: { IMAGE: testImages.busybox },
    stdio: 'inherit',
    reject: false,
  });
  return !failed;
}

async function kindguard(...args: string[]): Promise<boolean> {
  console.log(`\n$ kindguard ${args.filter((arg) => !arg.startsWith('--')).join(' ')}`);
  const { failed } = await execa(process.execPath, [cli, ...args, '--cluster-name=demo'], {
    env: { IMAGE: testImages.busybox },
    stdio: 'inherit',
    reject: false,
  });
  return !failed;
}
