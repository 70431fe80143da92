import { withLine } from '../text.ts';

const error =
  /\b(?:errors?|fatal|fail(?:s|ed|ure)?|panic|cannot|unable|denied|refused|forbidden|invalid|timed out|not found|no such)\b|\.go:\d+:\d+: |(?:Error|Exception):/i;

// What a wrapper says of the program that failed, counts, warnings, and the commands that `set -x` shows.
const noise =
  /^(?:\S*make(?:\[\d+\])?: |exit status \d+$|FAIL\b|Test Suite Failed|npm (?:error|ERR!)|\++ |warning\b|W\d{4} )|\b(?:0 (?:errors|failed|failures)|failed=0)\b/i;

const goFrame = /^\t\S+\.go:\d+|^\S+\(.*\)$/;

/** Why a command failed, in its own words: its last line that tells of an error, or else its last on stderr. */
export class LastError {
  #error?: string;
  #onStderr?: string;
  #goesOn = false;

  add(line: string, isStderr = false): void {
    // As Helm's "1 error occurred:" does.
    if (this.#goesOn && /^(?:\s+\S|[*-] )/.test(line)) {
      this.#error = withLine(this.#error ?? '', line);
      return;
    }
    this.#goesOn = false;
    if (!line.trim() || noise.test(line) || goFrame.test(line)) return;
    if (isStderr) this.#onStderr = line;
    if (!error.test(line)) return;
    this.#error = line;
    this.#goesOn = line.trimEnd().endsWith(':');
  }

  get text(): string | undefined {
    return this.#error ?? this.#onStderr;
  }
}
