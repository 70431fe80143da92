import type { Finding } from '../../base/finding.ts';
import { seeManual } from '../../base/manual.ts';
import { counted } from '../../base/text.ts';
import { clockTime } from '../../base/time.ts';
import type { ImageHistory, NameHistory } from '../../registry/image-history.ts';
import type { Transfer } from '../../registry/transfers.ts';
import { endOfSecond, type StartedContainer } from './containers.ts';

export const check = 'images';

interface Judged extends StartedContainer {
  /** The last load or push of its image's name that was complete when it started. */
  latest: Transfer;
  /** The digest of the config of the image that it ran. */
  config?: string;
  verdict: 'right' | 'other image' | 'rebuilt' | 'perhaps rebuilt' | 'not known';
}

const mostQuoted = 5;

/** One finding for each image name under which a container ran the wrong image. None for a job that moved no image. */
export function judgeImages(
  { containers, blind }: { containers: StartedContainer[]; blind?: string },
  history: ImageHistory,
): Finding[] {
  const byName = [...Map.groupBy(containers, ({ image }) => image)].map(([name, group]) => {
    const known = history.names.get(name);
    const judged = known ? judgeContainers(group, known, history.configs) : [];
    return { count: judged.length, findings: known ? findingFor(name, judged, known) : [] };
  });
  const findings = byName.flatMap(({ findings }) => findings);
  const subject = 'all namespaces';
  if (blind && history.hasTransfers)
    return [...findings, { check, subject, outcome: 'warn', message: `could not be read: ${blind}` }];
  const count = byName.reduce((sum, { count }) => sum + count, 0);
  if (findings.length > 0 || count === 0 || blind) return findings;
  const message = `${counted(count, 'container')} ran the image that was last loaded or pushed under its name`;
  return [{ check, subject, outcome: 'pass', message }];
}

// An image that was pulled has a repository in its `imageID`. One that was imported has none, or one that `ctr` made up.
const wasImported = (imageID: string): boolean => /^sha256:|(^|\/)import-\d{4}-\d\d-\d\d@/.test(imageID);

function judgeContainers(
  containers: StartedContainer[],
  { transfers, rebuild, unread }: NameHistory,
  configs: ImageHistory['configs'],
): Judged[] {
  // The session has no note of a `kind load`. Only the image that it brought tells of it.
  const cameByKindLoad = ({ imageID }: StartedContainer) =>
    wasImported(imageID) && !transfers.some(({ config }) => config === configs.get(imageID));
  const afterRebuild = ({ startedAt }: StartedContainer) => rebuild !== undefined && startedAt >= (rebuild.at ?? 0);
  const wasLoadedByKind = containers.filter(afterRebuild).some(cameByKindLoad);
  return containers.flatMap((container): Judged | [] => {
    const { startedAt, imageID } = container;
    const latest = transfers.findLast(({ until }) => until <= startedAt);
    if (!latest || cameByKindLoad(container)) return [];
    const underWay = transfers.filter(({ since, until }) => since <= endOfSecond(startedAt) && until > startedAt);
    const config = configs.get(imageID);
    const judged = { ...container, latest, config };
    if (![latest, ...underWay].some((transfer) => transfer.config === config))
      return { ...judged, verdict: config && !unread ? 'other image' : 'not known' };
    if (wasLoadedByKind || !afterRebuild(container)) return { ...judged, verdict: 'right' };
    return { ...judged, verdict: rebuild?.at ? 'rebuilt' : 'perhaps rebuilt' };
  });
}

function findingFor(subject: string, judged: Judged[], { rebuild, unread }: NameHistory): Finding[] {
  const byVerdict = Object.groupBy(judged, ({ verdict }) => verdict);
  const { 'other image': other, rebuilt, 'perhaps rebuilt': undated, 'not known': unknown } = byVerdict;
  function finding(outcome: Finding['outcome'], wrong: Judged[], what: string, remedy: string): Finding[] {
    const evidence = wrong.slice(0, mostQuoted).map((each) => ({ text: describe(each) }));
    const advice = [`${remedy} ${seeManual('a-container-ran-another-image')}`];
    return [{ check, subject, outcome, message: `${counted(wrong.length, 'container')} ${what}`, evidence, advice }];
  }
  if (other) {
    const remedy = other.some(({ latest }) => latest.by === 'another client')
      ? 'A node keeps the image that it has under a tag. Push with "kindguard push", or set "imagePullPolicy: Always".'
      : 'A node probably pulled the name from its real host. Set "imagePullPolicy: IfNotPresent", or keep the cluster\'s registry running.';
    return finding('fail', other, 'ran another image than the one last loaded or pushed under this name', remedy);
  }
  if (rebuilt) {
    const what = `ran an old build: the image was built again at ${clockTime(rebuild?.at ?? 0)}, after load_images took it, and was never loaded`;
    return finding('fail', rebuilt, what, 'Run "kindguard load" after the build.');
  }
  if (undated) {
    const what =
      'may have run an old build: the name has another image now than load_images took, and Docker does not say since when';
    return finding('warn', undated, what, 'Run "kindguard load" after the build.');
  }
  if (!unknown) return [];
  const what = `may have run another image than the one last loaded or pushed under this name: ${unread ?? 'no node could say which image that was'}`;
  return finding('warn', unknown, what, 'Run "kindguard guard" before the job deletes the cluster or its images.');
}

const verbs: Record<Transfer['by'], string> = {
  load: 'loaded',
  load_images: 'loaded',
  push: 'pushed',
  'another client': 'pushed',
};

const short = (digest: string): string => digest.replace(/(sha256:\w{12})\w+$/, '$1');

const describe = ({ pod, container, startedAt, config, imageID, latest }: Judged): string =>
  `${pod} (${container}) started at ${clockTime(startedAt)} with ${short(config ?? imageID)}; ` +
  `${short(latest.config)} was ${verbs[latest.by]} at ${clockTime(latest.until)}`;
