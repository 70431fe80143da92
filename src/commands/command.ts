import type { Finding } from '../base/finding.ts';
import type { Session } from '../base/session.ts';
import type { World } from '../base/world.ts';
import type { TargetChoice } from '../cluster/choose-target.ts';

export interface CommandResult {
  findings: Finding[];
  /** The session whose results the findings are added to. */
  session?: Session;
  /** What the command is run for, such as a reference or a config. It stands alone on stdout, unless JSON is asked for. */
  printed?: string;
  /** For the job summary's table. */
  facts?: Record<string, string[]>;
  /** The findings never change the exit status. */
  reportOnly?: boolean;
}

export type Command<Options = object> = (
  world: World,
  args: string[],
  options: Options & TargetChoice,
) => Promise<CommandResult>;
