import { sourceAt, type Place } from '../sighting.ts';
import { withLine } from '../text.ts';

/** One call of `t.Log` or `t.Error`, which Go prints alike. */
interface Entry {
  indent: string;
  places: Place[];
  text: string;
  at: number;
}

export interface Failure {
  message: string;
  places: Place[];
  /** Absent where the entry may be one of the clean-up. */
  at?: number;
  /** The entry itself says that the test has failed. */
  isCertain: boolean;
  step?: string;
  operation?: string;
}

const entryStart = /^( {4,})(\S+\.go):(\d+): ?(.*)/;
const chainsawError = /^\| [\d:]{8} \|.*\| ([^|]+?) *\| (\w+) *\| ERROR *\|(.*)/;
const kuttlError = /^failed in step (\S+)/;
const testifyError = /^\s*Error Trace:\s+(\S.*):(\d+)$/m;
const soundsWrong = /\b(?:error|fail(?:ed|s)?|want(?:ed)?|(?:un)?expected|timed out|deadline|unable|cannot|never)\b/i;

const lastEntries = 5;

/** Finds the failure among what one Go test logs. */
export class GoLog {
  #recent: Entry[] = [];
  #certain?: Entry;
  /** After naming the step, kuttl logs a diff and then the error. chainsaw logs a script's stderr before its error. */
  #detail?: Entry;

  /** Returns whether the line is of this log, and not the test's own output. */
  add(line: string, at: number): boolean {
    const last = this.#recent.at(-1);
    if (last && line.startsWith(`${last.indent}    `)) {
      last.text = withLine(last.text, line.slice(last.indent.length + 4));
      if (line.includes('Error Trace:')) this.#certain ??= last;
      return true;
    }
    const [found, indent = '', file, number, text = ''] = entryStart.exec(line) ?? [];
    if (!found) return false;
    const entry = { indent, places: sourceAt(file, number), text, at };
    if (kuttlError.test(this.#certain?.text ?? '') && file === 'case.go') this.#detail = entry;
    if (!this.#certain && chainsawError.test(text)) this.#detail = last;
    if (chainsawError.test(text) || kuttlError.test(text)) this.#certain ??= entry;
    this.#recent = [...this.#recent.slice(1 - lastEntries), entry];
    return true;
  }

  get isCertain(): boolean {
    return this.#certain !== undefined;
  }

  get failure(): Failure | undefined {
    if (this.#certain) return { ...this.#described(this.#certain), at: this.#certain.at, isCertain: true };
    const likely = this.#recent.findLast(({ text }) => soundsWrong.test(text));
    const entry = likely ?? this.#recent.at(-1);
    return entry && { message: entry.text, places: entry.places, at: likely?.at, isCertain: false };
  }

  #described({ text, places }: Entry): Omit<Failure, 'isCertain'> {
    const [heading, step, operation, object = ''] = chainsawError.exec(text) ?? [];
    if (heading) {
      const error = text.slice(heading.length).replace(/^\n=== ERROR/, '');
      const [, stderr = ''] = /\n=== STDERR(\n[^]*)/.exec(this.#detail?.text ?? '') ?? [];
      return { message: object + error + stderr, places: [], step, operation: operation?.toLowerCase() };
    }
    const [, kuttlStep] = kuttlError.exec(text) ?? [];
    if (kuttlStep) return { message: `${text}\n${this.#detail?.text ?? ''}`, places: [], step: kuttlStep };
    const [, file, line] = testifyError.exec(text) ?? [];
    const message = text.replace(/^[^]*?\tError: +\t/, '').replace(/\n\tTest: .*/, '');
    return { message: message.replaceAll(/^\t *\t?/gm, ''), places: [...sourceAt(file, line), ...places] };
  }
}
