import type { Explanation } from '../base/cause.ts';
import type { Finding } from '../base/finding.ts';
import type { World } from '../base/world.ts';
import type { TargetChoice } from '../kube/choose-target.ts';
import type { Session } from '../session/session.ts';

export interface CommandResult {
  /** Heads the job summary. Default: the command line. */
  title?: string;
  findings: Finding[];
  /** What earlier calls found and no runner has shown. It is shown now, and has no say in the exit status. */
  relayed?: Finding[];
  /** Failures that earlier steps have shown. Only the summary repeats them, as it is the last word on the job. */
  earlier?: Finding[];
  /** Why things went wrong. It never changes the exit status. */
  explanation?: Explanation;
  /** An earlier step failed, so even a warning may be its cause. */
  jobFailed?: boolean;
  /** The session whose report the findings are added to. */
  session?: Session;
  /** What the command is run for, such as a reference or a config. It stands alone on stdout, unless JSON is asked for. */
  printed?: string;
  /** For the job summary's table. */
  facts?: Record<string, string[]>;
  /** For the job summary's link to the report. */
  reportUrl?: string;
  /** For the job summary: they download the diagnostics, and replay them. */
  replayCommands?: string[];
  /** The findings never change the exit status. */
  reportOnly?: boolean;
}

export type Command<Options = object> = (
  world: World,
  args: string[],
  options: Options & TargetChoice,
) => Promise<CommandResult>;
