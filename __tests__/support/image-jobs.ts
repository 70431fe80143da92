import { existsSync, rmSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { NotYet, poll } from '../../src/base/poll.ts';
import type { TestCluster } from './cluster.ts';
import { runOnNode } from './pods.ts';

// Its push lasts until its caller has ended.
const stallingDocker = `#!/bin/sh
PATH=\${PATH#*:}
[ "$1" = push ] || exec docker "$@"
touch "$0.pushes"
while kill -0 $PPID 2>/dev/null; do sleep 0.1; done`;

/** What tests of images do on a cluster. The images are `imageBuilder`'s. */
export function imageJob(cluster: TestCluster, node: string) {
  return {
    /** The name in the image that a new pod runs. */
    run: (image: string, pullPolicy: string) => runOnNode(cluster, node, image, 'cat /name', pullPolicy),
    /** Ends a command while Docker pushes for it. */
    killInPush: async (args: string[], signal: NodeJS.Signals) => {
      const { sandbox } = cluster;
      const program = sandbox.write('stalling/docker', stallingDocker, 0o755);
      const command = sandbox.start(args, { env: { PATH: [dirname(program), sandbox.env.PATH].join(delimiter) } });
      await poll({ within: 60_000, signal: new AbortController().signal }, () =>
        existsSync(`${program}.pushes`) ? Promise.resolve() : Promise.reject(new NotYet('Docker does not push')),
      );
      command.kill(signal);
      await command;
      rmSync(`${program}.pushes`);
    },
    /** A session's tags in Docker. */
    stagingTags: (id = cluster.session().id) =>
      cluster
        .docker(['image', 'ls', '--format={{.Tag}}'])
        .then((tags) => tags.split('\n').filter((tag) => tag.startsWith(id))),
    /** What the `images` guard says about the name. */
    findingsAbout: async (image: string) => {
      const { findings } = await cluster.kindguard(['guard', 'images']);
      return findings.filter(({ subject }) => subject === image);
    },
  };
}
