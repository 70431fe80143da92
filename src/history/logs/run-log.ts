import type { LogPiece } from '../../recording/sources/logs/runs.ts';

// Times are milliseconds since the epoch. A text is one line, and for a structured line its message and its error.

/** What one run of one container has said. */
export interface RunLog extends Omit<LogPiece, 'lines' | 'times'> {
  /** Its last different lines, the oldest first. With none, and nothing `unread`, it said nothing in words. */
  tail: LogLine[];
  /** The line that best says why the program would have ended here, which is rarely the last. */
  lastWords?: LogLine & {
    /** It reports a failure, from which the program did not go on. If not, it is only the last line. */
    saysWhy?: boolean;
  };
  errors: LoggedError[];
  /** The lines of that level, whatever their words. */
  warnings?: LoggedError[];
  /** The lines in which a controller says what it is reconciling, as `[namespace/]name`. */
  named?: (LogLine & { name: string })[];
}

export interface LogLine {
  at: number;
  text: string;
  /** The hosts that it names, each with its port if it gives one: `db:5432`, `10.96.0.7:443`, `db.shop.svc`. */
  hosts?: string[];
}

/** Lines that report an error, and differ only in a time or an id. `at` and `text` are the latest one's. */
export interface LoggedError extends LogLine {
  count: number;
  firstAt: number;
  /** The time between the last two, to tell when the next is overdue. */
  lastGap?: number;
  /** The line itself says that it is an error, by its level or as a panic or an exception, and not only by its words. */
  isDeclared: boolean;
  /** What a controller was reconciling, as `[namespace/]name`. */
  names?: string[];
}
