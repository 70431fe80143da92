export type ToolName = 'kind' | 'kubectl';

export const platforms = ['linux-amd64', 'linux-arm64', 'darwin-amd64', 'darwin-arm64'] as const;
export type Platform = (typeof platforms)[number];

export function hostPlatform(os: string = process.platform, cpu: string = process.arch): Platform {
  const platform = platforms.find((each) => each === `${os}-${cpu === 'x64' ? 'amd64' : cpu}`);
  if (platform) return platform;
  throw new Error(`${os} on ${cpu} is not supported. Use a Linux or macOS runner on amd64 or arm64.`);
}

export const upstreamUrl = (tool: ToolName, version: string, platform: Platform): string =>
  tool === 'kind'
    ? `https://github.com/kubernetes-sigs/kind/releases/download/${version}/kind-${platform}`
    : `https://dl.k8s.io/release/${version}/bin/${platform.replace('-', '/')}/kubectl`;

/** Both projects publish a checksum file beside each binary, and a mirror holds it in the same place. */
export function checksumUrl(tool: ToolName, binaryUrl: string): string {
  const url = new URL(binaryUrl);
  url.pathname += tool === 'kind' ? '.sha256sum' : '.sha256';
  return url.href;
}
