import type { ComponentChildren } from 'preact';
import type { Spot } from '../../../base/trace.ts';
import { addressOf, type Place } from '../address.ts';
import { titleOf } from '../tree.ts';
import { toSpot, useJob } from './job.ts';

interface Props {
  to: Place;
  children: ComponentChildren;
  isCurrent?: boolean;
}

/** To another place in the report. With a modifier key, the browser opens it in a new tab. */
export function Link({ to, children, isCurrent }: Props) {
  const { place, jump } = useJob();
  const onClick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    jump(to);
  };
  return (
    <a href={addressOf({ ...place, ...to })} aria-current={isCurrent} onClick={onClick}>
      {children}
    </a>
  );
}

/** Opens the details of a lane. It is plain text where the report has no such lane. */
export function LaneLink({ spot, more, children }: { spot?: Spot; more?: Place; children?: ComponentChildren }) {
  const job = useJob();
  const lane = spot && job.lanes.get(spot.key);
  if (!lane) return <span>{children}</span>;
  const to: Place = { ...toSpot(job, spot), details: job.place.details ?? 'open', ...more };
  return <Link to={to}>{children ?? titleOf(lane)}</Link>;
}
