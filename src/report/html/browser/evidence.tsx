import { Fragment } from 'preact';
import type { Evidence } from '../../../base/finding.ts';
import { timeOfDay } from './times.ts';

export function EvidenceList({ evidence }: { evidence: Evidence[] }) {
  if (evidence.length === 0) return null;
  return (
    <ul class="evidence" aria-label="Evidence">
      {evidence.map(({ at, source, heading, text }, index) => (
        <Fragment key={index}>
          {heading && heading !== evidence[index - 1]?.heading && <li class="heading">{heading}</li>}
          <li>
            <span class="quiet">{[at !== undefined && timeOfDay(at), source].filter(Boolean).join(' ')}</span>
            <samp>{text}</samp>
          </li>
        </Fragment>
      ))}
    </ul>
  );
}
