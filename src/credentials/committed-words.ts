import { globSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { runToExit, type RunOptions } from '../base/process.ts';
import { silentLog, type Environment } from '../base/world.ts';
import { WordIndex } from './word-index.ts';

// Where the values of objects come from. They are read first, in case a data set fills the index.
const configuration = ['*.yaml', '*.yml', '*.tpl', '*.sh', '*.go', '*Makefile'];

const readingDeadline = 60_000;

/** The words of the job's own commit. The working tree does not count, since jobs write secrets into it. */
export class CommittedWords {
  readonly #env: Environment;
  readonly #workspace: string;
  readonly #index = new WordIndex();
  readonly #read = new Set<string>();
  #lastLook: string | undefined;
  #isDone = false;

  constructor(env: Environment, workspace: string) {
    this.#env = env;
    this.#workspace = workspace;
  }

  has(word: string): boolean {
    return this.#index.has(word);
  }

  /** Reads a commit that has been checked out since the last call. One at a time. It never rejects. */
  async refresh(): Promise<void> {
    if (this.#isDone) return;
    try {
      const checkouts = globSync(['.git', '*/.git', '*/*/.git'], { cwd: this.#workspace }).map((each) =>
        join(this.#workspace, each),
      );
      const look = checkouts.map((each) => `${each} ${statSync(each).mtimeMs}`).join();
      if (look === this.#lastLook) return;
      this.#lastLook = look;
      for (const folder of new Set([this.#workspace, ...checkouts.map(dirname)])) await this.#readOwnCommit(folder);
    } catch {
      // Without git, or without the workspace, more is hidden.
    }
  }

  async #readOwnCommit(folder: string): Promise<void> {
    if (this.#isDone) return;
    const { GITHUB_SHA: ofRun = '' } = this.#env;
    const commitOf = async (name: string) =>
      (await this.#git(folder, ['rev-parse', '--verify', '--quiet', `${name}^{commit}`])).trim();
    let commit = /^[\da-f]{40,64}$/.test(ofRun) ? await commitOf(ofRun) : '';
    const isOfRun = commit !== '';
    // Only the first HEAD that is seen counts: a later one may be a commit that the job has made.
    if (!isOfRun && !this.#read.has(folder) && (await this.#isOwn(folder))) commit = await commitOf('HEAD');
    if (!commit) return;
    this.#read.add(folder);
    this.#isDone = isOfRun || !ofRun;
    const rest = [':/', ...configuration.map((each) => `:(top,exclude)${each}`)];
    for (const paths of [configuration.map((each) => `:(top)${each}`), rest]) await this.#add(folder, commit, paths);
  }

  /** A job may also check out a private repository that holds its secrets. */
  async #isOwn(folder: string): Promise<boolean> {
    const { GITHUB_REPOSITORY: own } = this.#env;
    const origin = await this.#git(folder, ['config', '--get', 'remote.origin.url']);
    const [, name] = /^(?:https?:|ssh:|git@).*[/:]([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(origin.trim()) ?? [];
    return own && name ? own.toLowerCase() === name.toLowerCase() : folder === this.#workspace;
  }

  async #add(folder: string, commit: string, paths: string[]): Promise<void> {
    let rest: Buffer = Buffer.alloc(0);
    const output = new Writable({
      write: (chunk: Buffer, _, done) => {
        const end = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf(' ')) + 1 || chunk.length;
        this.#index.add(Buffer.concat([rest, chunk.subarray(0, end)]));
        rest = chunk.subarray(end);
        done();
      },
    });
    const everyTextLine = ['grep', '--threads=1', '--no-color', '--no-line-number', '--no-column', '-Ih', '-e', ''];
    await this.#git(folder, [...everyTextLine, commit, '--', ...paths], { output, within: readingDeadline });
  }

  async #git(cwd: string, args: string[], options?: RunOptions): Promise<string> {
    const world = { env: this.#env, log: silentLog, signal: new AbortController().signal };
    // A partial clone would fetch every file that it lacks.
    const offline = ['-c', 'protocol.allow=never'];
    return (await runToExit(world, 'git', [...offline, ...args], { within: 5000, ...options, cwd })).stdout;
  }
}
