export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;
