import { afterAll, expect, test } from '@jest/globals';
import { runWorkflow, withThisCopy, type Step } from '../support/act.ts';
import { containersOf, ensureImage, webDockerfile } from '../support/docker.ts';
import { testImages } from '../support/environment.ts';
import { verdictOf } from '../support/kind-action.ts';
import { yamlExample } from '../support/manual.ts';
import { createSandbox } from '../support/sandbox.ts';

const clusterName = 'helm-workflow';
const sandbox = createSandbox();
afterAll(() => sandbox.remove());

// A pull request that adds the chart. The chart's own test would pull its image from Docker Hub.
const pullRequest = `
  commit() { git -c user.name=test -c user.email=test@example.com commit --quiet --allow-empty --message "$1"; }
  git init --quiet && commit base && git update-ref refs/remotes/origin/main HEAD
  mkdir charts && helm create charts/web
  sed -i 's|image: busybox|image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"|' charts/web/templates/tests/*
  git add charts && commit chart`;

const otherWays = `
  helm show chart "oci://$KINDGUARD_REGISTRY_TLS/charts/web" --version 0.0.0-ci --ca-file "$KINDGUARD_REGISTRY_CA"
  helm push "$RUNNER_TEMP/web-0.0.0-ci.tgz" "oci://$KINDGUARD_REGISTRY_TLS/tls" --ca-file "$KINDGUARD_REGISTRY_CA"
  if helm push "$RUNNER_TEMP/web-0.0.0-ci.tgz" "oci://$KINDGUARD_REGISTRY/bare"; then exit 1; fi`;

test("the workflow of the manual's page on Helm passes, and Helm needs the flags that it names", async () => {
  await ensureImage(testImages.busybox);
  sandbox.write('repo/Dockerfile', webDockerfile);
  const { steps } = (yamlExample('docs/helm.md', 'jobs:') as { jobs: { charts: { steps: Step[] } } }).jobs.charts;
  const own = withThisCopy(steps, { cluster_name: clusterName }).filter(({ uses = './' }) => uses === './');
  // act sets this variable itself, to nothing.
  const asPullRequest = own.map((step) => ({ ...step, run: step.run && `GITHUB_BASE_REF=main\n${step.run}` }));

  const run = await runWorkflow(sandbox, [{ run: pullRequest }, ...asPullRequest, { run: otherWays }]);

  expect([verdictOf(run), run.annotations]).toEqual(['passed', []]);
  expect(run.log).toMatch(/Phase: +Succeeded[^]*All charts installed successfully/);
  expect(run.log).toMatch(/Pushed: localhost:\d+\/charts\/web:0\.0\.0-ci[^]*PASS +wait/);
  expect(run.log).toContain('server gave HTTP response to HTTPS client');
  expect(await containersOf(clusterName)).toEqual([]);
});
