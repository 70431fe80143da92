const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/**
 * What controllers mean by the words in a status. A word is matched whole and in any case, and `timed_out` stands for
 * two words in a row. "No" or "not" before a word turns it round, and so does "un", "in" or "dis" on a good one.
 */
export const conventions = {
  /** The work is over. These outweigh a busy word before them, as in `ProvisioningSucceeded`. */
  finished: words('succeeded success successful successfully complete completed done finished passed'),
  /** As a condition's type, these must be true. */
  required: words(`ready available healthy synced synchronized reconciled accepted admitted programmed resolved valid
    validated verified established installed deployed provisioned released applied configured bound up_to_date in_sync`),
  /** These show that it works, but as a condition's type they may be false, as `Active` is of what has scaled to zero. */
  good: words(`running active ok green online serving listening watching monitoring streaming replicating connected
    operational stable steady normal enabled compliant issued approved reachable satisfied exists`),
  /** A step that has been taken. As a phase, there may be more to come. */
  step: words('created initialized initialised accepted admitted approved validated'),
  bad: words(`fail fails failed failing failure failures error errors errored err exception fatal fault faulted faulty
    degraded stalled stuck broken crash crashed crashing back_off backoff red critical down offline dead lost missing
    not_found denied rejected refused forbidden unauthorized unauthorised unsupported unschedulable unable cannot
    abort aborted cancelled canceled killed evicted timeout timed_out exceeded exhausted expired revoked blocked
    conflict conflicted conflicts mismatch misconfigured bad insufficient out_of_sync outdated inconclusive partial
    partially orphan orphaned limit_reached fallback corrupt corrupted abnormal notready crashloop`),
  /** At the top of a status, any other word in "-ing" is busy too. */
  busy: words(`pending waiting queued requested submitted progressing in_progress inprogress reconciling
    creating provisioning initializing initialising init installing deploying starting restarting updating upgrading
    rolling migrating restoring recovering resizing issuing deleting terminating stopping retrying
    bootstrapping preparing applying recreating resuming draining setting_up scaling_up scaling_down`),
  /** As the last word of a phase, these are busy too. */
  undecided: words('unknown new'),
  /** It may be as its spec asks, or not. */
  doubtful: words(`yellow warn warning warnings paused suspended stopped hibernated hibernating maintenance terminated
    deleted drifted stale rolled_back`),

  /** The condition that speaks for the whole object: the first of these that it has. */
  summaries: ['Ready', 'Available', 'Succeeded', 'Complete', 'Completed'],
  /** In a condition's type, these make it a notice, which may be true or false. */
  notices: words(`update_available updates_available upgrade_available upgrades_available version_available upgradeable
    warning warnings deprecated`),
  /** In the reason of a false condition, these say that it does not apply. */
  excuses: words('disabled skipped not_enabled not_required not_needed not_applicable not_requested as_expected'),

  /** The last word of a field that holds a phase. */
  phaseFields: words('phase stage state status health compliant'),
  /** With one of these words, it is the phase of one step. That can speak against the object, but not for it. */
  stepFields: words('last operation stage'),
  /** Fields that count what works, and the fields beside them that count what is wanted. */
  workingCounts: words('ready available healthy updated up_to_date'),
  wantedCounts: words('desired expected total size scheduled'),
  countedThings: words('replicas instances members nodes pods machines number count'),
  /** Fields that name what it runs, and those beside them that name what it is to run: `currentVersion`, `targetVersion`. */
  presentFields: words('current active actual applied'),
  wantedFields: words('desired target proposed update attempted'),
  revisionFields: words('version revision sha hash image'),
  /** Fields that are there only while something is wrong. */
  errorFields: words(
    'error errors error_message error_reason error_description failure_message failure_reason validation_errors',
  ),
  /** Fields of something that runs to an end. */
  startFields: words('started_at start_time start_timestamp'),
  endFields: words('finished_at completed_at completion_time completion_timestamp'),
  /** What is under a field with one of these words is the past, or a copy of a spec. */
  unreadFields: words(
    'history histories previous past events transition transitions measurements spec template metadata labels annotations',
  ),

  /** Kinds that never get a status, though their CRDs declare one. */
  withoutStatus: [
    { group: /^(networking|security|telemetry|extensions)\.istio\.io$/ },
    { group: /^caching\.internal\.knative\.dev$/, kind: /^Image$/ },
    { group: /\.(crossplane|upbound)\.io$/, kind: /^(Cluster)?ProviderConfig(Usage)?$|^StoreConfig$/ },
    // https://fluxcd.io/flux/components/source/helmrepositories/#helm-oci-repository
    { group: /^source\.toolkit\.fluxcd\.io$/, kind: /^HelmRepository$/, specType: 'oci' },
  ] as { group: RegExp; kind?: RegExp; specType?: string }[],
};
