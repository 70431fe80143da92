// Stands in for helm-controller in a workflow's step: node play-recording.ts RECORDING NAMESPACE/NAME
import { chooseTarget } from '../../src/kube/choose-target.ts';
import { projectRoot } from './environment.ts';
import { installHelmReleaseCrd, playTrace } from './flux-player.ts';
import { readRecording } from './flux-traces.ts';

const [recording = '', release = ''] = process.argv.slice(2);
const [namespace = '', name = ''] = release.split('/');
const { api } = await chooseTarget(process.env, {});

process.chdir(projectRoot);
await installHelmReleaseCrd(api);
await playTrace(api, readRecording(recording), { namespace, name });
