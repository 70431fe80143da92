import { Fragment } from 'preact';
import type { Quote } from '../../../base/trace.ts';
import { LaneLink } from './link.tsx';
import { timeOfDay } from './times.ts';

export function EvidenceList({ evidence }: { evidence: Quote[] }) {
  if (evidence.length === 0) return null;
  return (
    <ul class="evidence" aria-label="Evidence">
      {evidence.map(({ at, source, heading, text, pod }, index) => (
        <Fragment key={index}>
          {heading && heading !== evidence[index - 1]?.heading && <li class="heading">{heading}</li>}
          {pod && pod.key !== evidence[index - 1]?.pod?.key && (
            <li class="heading">
              <LaneLink spot={pod} more={{ tab: 'log', at }}>
                Log of pod/{pod.name}
              </LaneLink>
            </li>
          )}
          <li>
            <span class="quiet">{[at !== undefined && timeOfDay(at), source].filter(Boolean).join(' ')}</span>
            <samp>{text}</samp>
          </li>
        </Fragment>
      ))}
    </ul>
  );
}
