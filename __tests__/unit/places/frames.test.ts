import { expect, test } from '@jest/globals';
import { backingOff, causesIn, logged, pod, recordingOf, seen } from '../../support/cause-recordings.ts';
import { useRepository } from '../../support/places.ts';

const { commit, locate } = useRepository();

const files = {
  'operator/go.mod': 'module example.com/shop\n',
  'operator/cmd/main.go': 'package main\n\nfunc main() {\n\trun()\n}\n',
  'operator/sync/sync.go':
    'package sync\n\nfunc (r *Syncer) Apply() {\n\tr.seen[name] = true\n\tlog.Error(err, "cannot apply the site")\n}\n',
  'operator/panic.go': 'package shop\n\nfunc Apply() {\n\tnothing()\n}\n',
  'web.yaml': 'kind: Pod\nmetadata:\n  name: web\n',
};

const panic = (...frames: string[]) =>
  ['panic: assignment to entry in nil map', '', 'goroutine 1 [running]:', ...frames].join('\n');
const apply = (folder: string, name = 'Apply') =>
  `example.com/shop/sync.(*Syncer).${name}(0xc000, {0x1, 0x2})\n\t${folder}/sync/sync.go:4 +0x1d`;
const foreign = [
  'panic({0x1, 0x2})\n\t/usr/local/go/src/runtime/panic.go:4 +0x1',
  'example.org/lib/sync.Apply()\n\t/go/pkg/mod/example.org/lib@v1.0.0/sync/sync.go:5 +0x1',
];
const stacktrace = 'example.com/shop/sync.(*Syncer).Apply\n\t/workspace/sync/sync.go:5';

test.each([
  ['a panic below the frames of others', panic(...foreign, apply('/workspace')), 'operator/sync/sync.go:4'],
  ['a build with -trimpath', panic(apply('example.com/shop')), 'operator/sync/sync.go:4'],
  ['the package main', panic('main.main()\n\t/src/cmd/main.go:4 +0x1'), 'operator/cmd/main.go:4'],
  [
    "zap's JSON",
    JSON.stringify({ level: 'error', msg: 'failed', error: 'no site', stacktrace }),
    'operator/sync/sync.go:5',
  ],
  [
    "klog's caller",
    'E0105 00:00:01.000000       1 sync.go:5] "cannot apply the site" err="gone"',
    'operator/sync/sync.go:5',
  ],
  [
    "a library's file of the same name",
    'E0105 00:00:01.000000       1 sync.go:5] "cannot list anything" err="gone"',
    'web.yaml:3',
  ],
  ['an image of other sources', panic(apply('/workspace', 'Remove')), 'web.yaml:3'],
  ['only the frames of others', panic(...foreign), 'web.yaml:3'],
])('%s', async (_, log, place) => {
  const crashed = pod('shop/web', backingOff);
  const recording = recordingOf(
    60,
    seen(2, crashed),
    log.split('\n').map((line) => logged(1, crashed, line)),
  );
  await commit(files);
  expect((await locate(causesIn(recording)[0]!, { recording })).place).toBe(place);
});
