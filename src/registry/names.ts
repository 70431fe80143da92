import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../base/files.ts';
import { fullName, type ImageName } from '../docker/image-name.ts';
import type { Session } from '../session/session.ts';
import type { Destination } from './client.ts';
import { pullNames, schemesOf, type RegistryLayout } from './layout.ts';

const fileOf = ({ folder }: Session): string => join(folder, 'registry-hosts.json');

export function keepRegistryHosts(session: Session, layout: RegistryLayout): void {
  const hosts = schemesOf(layout.ports).flatMap((scheme) => pullNames(layout, scheme));
  writeJson(fileOf(session), hosts);
}

const registryHosts = (session: Session): string[] =>
  existsSync(fileOf(session)) ? (readJson(fileOf(session)) as string[]) : [];

/** Whether the name's host is one of those that stand for the cluster's registry. */
export const isInRegistry = (session: Session, { host }: Required<ImageName>): boolean =>
  registryHosts(session).includes(host);

/** The full names under which a node finds the same tag. */
export const synonymsOf = (session: Session, name: Required<ImageName>): string[] =>
  (isInRegistry(session, name) ? registryHosts(session) : [name.host]).map((host) => fullName({ ...name, host }));

/**
 * Each other host has a part of the registry to itself, which the nodes ask first. So it shadows only the tags that were
 * put there, and whatever else is pushed or pulled is as it was.
 */
export const mirrorPrefix = (host: string): string =>
  `kindguard/mirror/${host
    .toLowerCase()
    .match(/[a-z\d.-]+/g)
    ?.join('_')}`;

/** Where in the registry a node looks for the name. */
export const placeOf = (session: Session, name: Required<ImageName>): Destination => ({
  repository: isInRegistry(session, name) ? name.repository : `${mirrorPrefix(name.host)}/${name.repository}`,
  tag: name.tag,
});
