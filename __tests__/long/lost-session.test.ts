import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { requireSession } from '../../src/session/session.ts';
import { flagsFor, testInputs } from '../support/environment.ts';
import { damageAll, emptyRunnerTemp, sessionFolder } from '../support/faults/damage.ts';
import { realHost, withRealJob } from '../support/faults/real-host.ts';
import { expectNothingLeft, succeeds } from '../support/faults/steps.ts';

const small = { workers: '0', registry: 'false', wait: '0s', diagnostics: 'never' };

const usersKubeconfig = `apiVersion: v1
kind: Config
clusters: [{ name: "no", cluster: { server: "https://production.test", insecure-skip-tls-verify: yes } }]
users: []
contexts: [{ name: "on", context: { cluster: "no" } }]
current-context: "on"
`;

test('three jobs on one Docker lose their sessions, and each removes its own and nothing else', () =>
  withRealJob(async (shell) => {
    const before = await realHost.contents();
    const checks = shell.sandbox.write('checks.yaml', 'tests: [{ name: fails, steps: [{ run: exit 3 }] }]');
    const up = await shell.kindguard(['up', ...flagsFor({ ...testInputs, ...small, cluster_name: 'kept', checks })]);
    expect(up).toMatchObject({ code: 1, log: expect.stringContaining('The cluster is kept') });
    const withKept = await realHost.contents();
    expect(withKept).toContain('kept-control-plane');
    const { tools, exported } = requireSession(shell.sandbox.env);
    const kubectl = async (file: string, ...args: string[]) =>
      (await execa(tools!.kubectl, [`--kubeconfig=${file}`, ...args])).stdout;

    await withRealJob(async (job) => {
      const kubeconfig = job.sandbox.write('kubeconfig', usersKubeconfig);
      const viewed = await kubectl(kubeconfig, 'config', 'view');
      const use = await job.use({ ...small, cluster_name: 'emptied', kubeconfig });
      await succeeds(use.main());
      expect(await kubectl(kubeconfig, 'config', 'get-contexts', '--output=name')).toBe('kind-emptied\non');
      emptyRunnerTemp(job);
      writeFileSync(`${kubeconfig}.lock`, '', { mode: 0 });

      expect((await succeeds(use.post())).log).toMatch(/::warning .*guards were not judged/);
      await expectNothingLeft(realHost, job, withKept);
      expect(await kubectl(kubeconfig, 'config', 'view')).toBe(viewed);
      expect(readFileSync(kubeconfig, 'utf8')).not.toContain('emptied');
      await kubectl(kubeconfig, 'config', 'rename-context', 'on', 'unlocked');
    });

    await withRealJob(async (job) => {
      const registries = () =>
        kubectl(exported!.kubeconfig, 'get', 'daemonsets', '--namespace=kindguard', '--output=name');
      const use = await job.use({ ...small, cluster_name: 'kept', existing: 'reuse', registry: 'http' });
      await succeeds(use.main());
      expect(await registries()).toBe('daemonset.apps/registry');
      damageAll(sessionFolder(job, 'kept'), 'cut');

      await succeeds(use.post());
      await expectNothingLeft(realHost, job, withKept);
      expect(await registries()).toBe('');
    });

    damageAll(sessionFolder(shell, 'kept'), 'rubbish');
    expect((await succeeds(shell.kindguard(['down']))).log).toMatch(/::warning .*missing or damaged/);
    await expectNothingLeft(realHost, shell, before);
  }));
