import { fullText, type Finding } from '../../src/base/finding.ts';

/** As JSON gives them: all lines of each are in its message. */
export const published = (findings: Finding[]): Finding[] =>
  findings.map((finding) => ({ ...finding, message: fullText(finding), evidence: undefined, advice: undefined }));
