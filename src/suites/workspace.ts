import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** They hold other people's code, and most of a repository's files. */
export const skippedFolders = ['.git', 'node_modules', 'vendor', '.venv', 'site-packages'];

export const mostFiles = 500_000;

export interface Workspace {
  folder: string;
  /** From the folder, the shallowest first. Links are not followed. */
  files: string[];
  /** The folders that are a repository's top. */
  repositories: string[];
  isWhole: boolean;
}

export async function listWorkspace(folder: string, signal: AbortSignal): Promise<Workspace> {
  const workspace: Workspace = { folder, files: [], repositories: [], isWhole: true };
  const queue = [''];
  for (const parent of queue) {
    signal.throwIfAborted();
    if (workspace.files.length + queue.length > mostFiles) return { ...workspace, isWhole: false };
    // A container may have left a folder that only root can read.
    for (const entry of await readdir(join(folder, parent), { withFileTypes: true }).catch(() => [])) {
      const path = parent ? `${parent}/${entry.name}` : entry.name;
      // Go's cache of modules has a version in each one's name.
      const isSkipped = skippedFolders.includes(entry.name) || /@v\d+\./.test(entry.name);
      if (entry.name === '.git') workspace.repositories.push(parent);
      if (entry.isFile()) workspace.files.push(path);
      else if (entry.isDirectory() && !isSkipped) queue.push(path);
    }
  }
  return workspace;
}
