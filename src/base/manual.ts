/** Ends an error message with the section of the troubleshooting page that explains it. */
export const seeManual = (anchor: string): string => `See docs/troubleshooting.md#${anchor} in kindguard's repository.`;
