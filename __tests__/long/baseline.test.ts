import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { actionStep, runWorkflow } from '../support/act.ts';
import { git } from '../support/censoring.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

let sandbox: Sandbox;
beforeEach(() => void (sandbox = createSandbox()));
afterEach(() => sandbox.remove());

// A test that reports as `go test -json` does. The value that it sets stands in for a controller's work.
const suite = String.raw`
  event() { printf '{"Time":"%s","Package":"example.com/shop/e2e",%s}\n' "$(date -u +%FT%T.%NZ)" "$1" >> report.json; }
  say() { event '"Action":"output","Test":"TestColour","Output":"'"$1"'\n"'; }
  began=$(date +%s%3N)
  say '=== RUN   TestColour'
  kubectl create configmap paint --from-literal="colour=$(cat "colours/$LEG")"
  for try in 1 2 3; do seen=$(kubectl get configmap paint --output=jsonpath='{.data.colour}'); done
  if [ "$seen" = "$LEG" ]; then result=PASS; else result=FAIL; say "    paint_test.go:6: the colour is $seen"; fi
  took=$(($(date +%s%3N) - began))
  say "--- $result: TestColour ($(printf %d.%03d $((took / 1000)) $((took % 1000)))s)"
  event '"Action":"'"$(echo $result | tr A-Z a-z)"'"'
  [ $result = PASS ]`;

const source = 'package e2e\n\nimport "testing"\n\nfunc TestColour(t *testing.T) {\n\tt.Fatal("the colour")\n}\n';

/** One leg at a time, since the legs share a Docker and the cluster's name. */
function runLeg(leg: string) {
  const steps = [
    actionStep({ cluster_name: 'baseline', workers: '0', registry: 'false' }),
    { name: 'test', run: suite, env: { LEG: '${{ matrix.leg }}' } },
  ];
  const flags = ['--no-cache-server=false', `--matrix=leg:${leg}`, '--env=RUNNER_DEBUG=1'];
  return runWorkflow(sandbox, steps, flags, { strategy: { matrix: { leg: ['blue', 'green'] } } });
}

function commit(files: Record<string, string>): string {
  for (const [path, text] of Object.entries(files)) sandbox.write(`repo/${path}`, text);
  const repo = join(sandbox.folder, 'repo');
  git(repo, 'init', '--quiet');
  git(repo, 'add', ...Object.keys(files));
  git(repo, 'commit', '--quiet', '--message=Paint');
  return git(repo, 'rev-parse', 'HEAD');
}

test("a red job is compared with its own leg's green run, and its test annotated, with no input for either", async () => {
  const first = commit({
    'go.mod': 'module example.com/shop\n',
    'e2e/paint_test.go': source,
    'colours/blue': 'blue',
  });
  const blue = await runLeg('blue');
  // The other leg's baseline is the newer one.
  commit({ 'colours/green': 'green' });
  const green = await runLeg('green');

  commit({ 'colours/blue': 'grey' });
  const compared = `Compared with the last green run, of commit ${first.slice(0, 12)}.`;
  const { log, summary, annotations, steps } = await runLeg('blue');
  const passed = { code: 0, annotations: [], log: expect.stringContaining('The baseline was saved') };
  expect([blue, green]).toMatchObject([passed, passed]);
  expect({ steps, log, summary }).toMatchObject({
    steps: { 'Main test': 'failure', 'Post kindguard': 'success' },
    log: expect.stringContaining(compared),
    summary: expect.stringContaining(compared),
  });
  expect(log).toContain('data.colour is "grey", where in the last green run it was "blue"');
  expect(annotations).toContainEqual(expect.objectContaining({ file: 'e2e/paint_test.go', line: 6, stage: 'Post' }));
});
