import { InputError } from '../base/errors.ts';

export interface ImageName {
  /** As it was written, if at all. */
  host?: string;
  repository: string;
  tag: string;
}

const namePattern =
  /^(?:(localhost|[^/]*[.:][^/]*)\/)?([a-z\d][a-z\d._/-]*)(?::(\w[\w.-]{0,127}))?(?:@sha256:[\da-f]{64})?$/;

function partsOf(name: string): ImageName | undefined {
  const [, host, repository, tag = 'latest'] = namePattern.exec(name) ?? [];
  if (repository?.split('/').every((word) => /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/.test(word)))
    return { host, repository, tag };
  return undefined;
}

export function parseImageName(name: string): ImageName {
  const parts = partsOf(name);
  if (parts) return parts;
  throw new InputError({
    subject: 'image',
    message: `"${name}" is not an image's name. Write one such as team/app:1.0, in lower case.`,
  });
}

/** As containerd knows it. A name without a host is Docker Hub's, which keeps its official images under `library/`. */
export function qualified({ host = 'docker.io', repository, tag }: ImageName): Required<ImageName> {
  if (host !== 'docker.io' && host !== 'index.docker.io') return { host, repository, tag };
  return { host: 'docker.io', repository: repository.includes('/') ? repository : `library/${repository}`, tag };
}

/** Whether it names an image by ID or digest. Docker saves such an image without any name. */
export const isByHash = (image: string): boolean => /^(sha256:)?[\da-f]{12,64}$|@/.test(image);

/** As a node asks a registry for it. Nothing for an ID, a digest, or what is no name. */
export function pullableName(image: string): Required<ImageName> | undefined {
  const parsed = isByHash(image) ? undefined : partsOf(image);
  const name = parsed && qualified(parsed);
  return name && /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[\da-f:]+\])(:\d+)?$/i.test(name.host) ? name : undefined;
}

export const fullName = ({ host, repository, tag }: Required<ImageName>): string => `${host}/${repository}:${tag}`;
