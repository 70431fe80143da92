export const firstLine = (text: string): string => text.split('\n', 1).join();
