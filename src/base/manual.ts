import { join } from 'node:path';

/** Ends an error message with the section of the troubleshooting page that explains it. */
export const seeManual = (anchor: string): string =>
  `See ${pageOf(join(import.meta.dirname, '..'), process.env.GITHUB_SERVER_URL)}#${anchor}`;

/**
 * The page of the very release that is running. A runner unpacks an action into `_actions/OWNER/REPOSITORY/REF`, which
 * gives a link even to the command in a `run` step. Anywhere else the package has the page.
 */
export function pageOf(packageFolder: string, server = 'https://github.com'): string {
  const [, repository, ref] = /\/_actions\/([^/]+\/[^/]+)\/(.+)$/.exec(packageFolder) ?? [];
  return `${repository ? `${server}/${repository}/blob/${ref}` : packageFolder}/docs/troubleshooting.md`;
}
