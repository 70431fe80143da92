import type { Explanation } from '../base/cause.ts';
import { findingsOf } from '../base/errors.ts';
import { failsStep, type Finding } from '../base/finding.ts';
import { startFlow, type Flow } from '../base/flow.ts';
import { forEach } from '../base/together.ts';
import { inPhase, type World } from '../base/world.ts';
import { handToPost } from '../checks/handed-settings.ts';
import { runChecks } from '../checks/runner.ts';
import { startCloudProvider } from '../cloud-provider/provider.ts';
import { releaseClaims } from '../docker/claims.ts';
import { nodesAmong } from '../docker/containers.ts';
import { pullIfMissing } from '../docker/host-images.ts';
import { exportsOf } from '../inputs/outputs.ts';
import type { Plan } from '../inputs/plan.ts';
import { turnOnAuditLog } from '../kind/audit.ts';
import { clusterDomain } from '../kind/config/patches.ts';
import { apiServerListens, connect } from '../kind/connect.ts';
import { explainFailedCreation } from '../kind/creation-failure.ts';
import { CreationError } from '../kind/kind.ts';
import { proveReady } from '../kind/proofs/readiness.ts';
import { haltCreation } from '../kind/removal.ts';
import { takeShortcuts } from '../kind/shortcuts/shortcuts.ts';
import { serverVersion, serverWarnings, whyLacking } from '../kube/server-version.ts';
import { sessionTarget, type Target } from '../kube/target.ts';
import { addContext } from '../kube/user-kubeconfig.ts';
import { startRecorder } from '../recording/recorder-process.ts';
import {
  deployRegistry,
  loadImages,
  reachRegistry,
  registryServices,
  settleConfigAdditions,
} from '../registry/registry.ts';
import { newSessionId, updateSession, type Session } from '../session/session.ts';
import { guardSettings } from '../analysers/flux/rules.ts';
import type { ToolStore } from '../tools/tool-store.ts';
import { beginSession } from './begin-session.ts';
import { watchControlPlane } from './control-plane-exits.ts';
import { launchKind } from './create-nodes.ts';
import { withCauses } from './explain-failure.ts';
import { installTools, type Tools } from './install-tools.ts';
import { surveyHost, type Survey } from './survey.ts';

/** What differs between the action and the command. */
export interface Caller {
  store: ToolStore;
  runnerPid?: number;
  /** Called before anything is created, with a session that the caller then has to end. */
  owns: (session: Session) => void;
}

/** As far as the start got. */
export interface Started {
  findings: Finding[];
  /** Where a check has failed. */
  explanation?: Explanation;
  session?: Session;
  tools?: Tools;
  dockerVersion?: string;
}

/** Never throws: a failure is among the findings, and what was made until then is in the session. */
export async function up(world: World, plan: Plan, caller: Caller): Promise<Started> {
  const started: Started = { findings: [...plan.warnings] };
  try {
    if (plan.settings.install_only) {
      started.tools = await inPhase(world, 'Install the tools', (world) =>
        installTools(world, plan, caller.store, newSessionId()),
      );
      return started;
    }
    const { session, isNew } = await beginSession(world, plan, caller.runnerPid);
    started.session = session;
    if (isNew) caller.owns(session);
    const survey = await prepare(world, plan, session, caller.store, started);
    await bringUp(world, plan, session, survey, started);
    if (started.findings.some(failsStep)) return started;
    updateSession(session, { state: 'ready', readyAt: session.readyAt ?? Date.now() });
    if (plan.checks.length > 0) {
      const env = { ...world.env, ...exportsOf(session) };
      const target = sessionTarget(session);
      const { findings, explanation } = await withCauses(
        world,
        target,
        await runChecks({ ...world, env }, target, plan.checks),
      );
      started.findings.push(...findings);
      started.explanation = explanation;
    }
  } catch (error) {
    const { session } = started;
    if (session) haltCreation(session);
    const cause =
      session && error instanceof CreationError
        ? await explainFailedCreation(world, session, error).catch(() => error)
        : error;
    started.findings.push(...findingsOf(world.signal.aborted ? world.signal.reason : cause, 'cluster', plan.name));
  }
  return started;
}

/** All that can fail before a node is made. */
async function prepare(
  world: World,
  plan: Plan,
  session: Session,
  store: ToolStore,
  started: Started,
): Promise<Survey> {
  const { step, finish } = startFlow(world);
  void step('Install the tools', [], async (world) => {
    started.tools = await installTools(world, plan, store, session.id);
    updateSession(session, { tools: started.tools.paths });
  });
  const surveyed = step('Check the host', [], (world) => surveyHost(world, plan, session));
  void step('Fetch the images', [surveyed], (world, { action }) => {
    const nodeImages = action === 'reuse' ? [] : plan.nodeImages.map((image) => [image, 'node_image'] as const);
    const registryImage = plan.registry ? [[plan.registry.image, 'registry_image'] as const] : [];
    return forEach(world, [...nodeImages, ...registryImage], (world, [image, input]) =>
      pullIfMissing(world, image, input),
    );
  });
  await finish();
  const survey = await surveyed;
  started.dockerVersion = survey.dockerVersion;
  started.findings.push(...survey.warnings);
  return survey;
}

type Report = (findings: Finding[]) => void;

type Server = Target & { version?: string };

/** When each part of a cluster is there. */
interface Milestones {
  nodes: Promise<unknown>;
  api: Promise<Server>;
  joined: Promise<unknown>;
  /** Only where it starts after the nodes. */
  registry?: Promise<unknown>;
}

async function bringUp(world: World, plan: Plan, session: Session, survey: Survey, started: Started): Promise<void> {
  const report: Report = (findings) => void started.findings.push(...findings);
  const flow = startFlow(world);
  const { settings, user } = plan;
  const clusterSteps = survey.action === 'reuse' ? reuseSteps : createSteps;
  const { nodes, api, joined, registry } = clusterSteps(flow, plan, session, survey, report);
  // A failure is the flow's to throw.
  api.then(
    ({ version }) => report(serverWarnings(version, started.tools?.chosenKubectl)),
    () => undefined,
  );
  if (session.guards !== 'off') {
    void flow.step('Start the recorder', [api], (world) => {
      // A session that is continued has the patterns of its first use, and these are added.
      if (session.state === 'ready')
        handToPost(session, guardSettings({ helmreleases: { select: settings.helmreleases } }));
      return startRecorder(world, session);
    });
  }
  if (settings.load_images.length > 0) {
    void flow.step('Load the images', [nodes], (world) =>
      loadImages(world, session, settings.load_images, { registry }).then(report),
    );
  }
  if (settings.cloud_provider)
    void flow.step('Start the cloud provider', [api, joined], (world) => startCloudProvider(world, session));
  void flow.step('Prove that it is ready', [api, joined], (world, { api, version }) => {
    const { networking } = user.config;
    return proveReady(world, {
      api,
      version,
      session,
      networking,
      domain: clusterDomain(user),
      services: registryServices(plan.registry),
      within: settings.wait,
    }).then(report);
  });
  await flow.finish();
}

function createSteps(flow: Flow, plan: Plan, session: Session, survey: Survey, report: Report): Milestones {
  const { step } = flow;
  const nodes = step('Start the nodes', [], async (world) => {
    const launched = await launchKind(world, plan, session, survey.containers);
    if (plan.whyNoAuditLog === undefined) {
      await launched.creation.nodesRun(world);
      await turnOnAuditLog(world, session);
    }
    await launched.creation.nodesBooted(world);
    await releaseClaims(world, session.id);
    if (plan.registry) await settleConfigAdditions(world, plan.nodes);
    return launched;
  });
  flow.watch([nodes], (world) => watchControlPlane(world, plan));
  const joined = step('Start Kubernetes', [nodes], (world, { creation }) => creation.finished(world));
  const apiListens = step('Start the API server', [nodes], (world) => apiServerListens(world, session, joined));
  const api = step('Connect', [apiListens], (world) => connectAndExport(world, plan, session, joined));
  if (plan.shortcuts.length > 0) {
    void step('Take shortcuts', [nodes], (world) =>
      takeShortcuts(world, plan.shortcuts, { nodes: plan.nodes, apiListens, created: joined }),
    );
  }
  if (!plan.registry) return { nodes, api, joined };
  const cluster = { nodes: plan.nodes, ports: nodes.then(({ ports }) => ports), apiListens, api, joined };
  const registry = deployRegistry(flow, plan.registry, session, cluster);
  // A failure is the flow's to throw.
  registry.then(report, () => undefined);
  return { nodes, api, joined, registry };
}

function reuseSteps({ step }: Flow, plan: Plan, session: Session, { containers }: Survey, report: Report): Milestones {
  if (session.state !== 'ready')
    updateSession(session, { state: 'starting', ownership: 'borrowed', nodes: nodesAmong(containers) });
  const api = step('Connect', [], async (world) => {
    await releaseClaims(world, session.id);
    return connectAndExport(world, plan, session, Promise.resolve());
  });
  const { registry: wanted } = plan;
  const registry = wanted
    ? step('Start and check the registry', [api], (world, target) =>
        reachRegistry(world, wanted, session, target, containers).then(report),
      )
    : api;
  // Installing a registry may restart containerd, which nothing else should be using then.
  return { nodes: registry, api, joined: registry };
}

async function connectAndExport(world: World, plan: Plan, session: Session, joined: Promise<void>): Promise<Server> {
  const target = await connect(world, session, joined);
  if (session.state === 'starting') updateSession(session, { state: 'reachable' });
  await addContext(world, session, session.exported?.kubeconfig ?? plan.kubeconfig);
  const version = await serverVersion(target.api, world.signal);
  const leftOut = whyLacking('auditLog', version);
  if (leftOut && session.auditLog) updateSession(session, { auditLog: { leftOut } });
  return { ...target, version };
}
