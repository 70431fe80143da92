import type { Location } from '../../../base/finding.ts';
import type { Lane, TracedCause } from '../../../base/trace.ts';
import { titleOf } from '../tree.ts';
import { CopyButton } from './copy.tsx';
import { EvidenceList } from './evidence.tsx';
import { toCause, useJob } from './job.ts';
import { LaneLink } from './link.tsx';
import { spanText } from './times.ts';

const mostTests = 3;

export const placeText = ({ file = '', line }: Location): string => (file && line ? `${file}:${line}` : file);

export function Causes() {
  const job = useJob();
  const { causes, withoutCause } = job.data;
  const chosen = causes[job.place.cause ?? -1];
  const choices = (heading: string, belongs: (cause: TracedCause) => boolean | undefined) =>
    causes.some(belongs) && (
      <>
        <h2>
          {heading} <span class="count">{causes.filter(belongs).length}</span>
        </h2>
        {causes.map(
          (cause, index) =>
            belongs(cause) && (
              <label key={index} class={cause.isBlamed ? 'choice active' : 'choice'}>
                <input
                  type="radio"
                  name="cause"
                  checked={cause === chosen}
                  onClick={() => job.jump({ ...toCause(job, index), ...(job.isNarrow && { details: undefined }) })}
                  onFocus={({ currentTarget }) => currentTarget.parentElement?.scrollIntoView({ block: 'nearest' })}
                />
                <b>{cause.subject}</b>
                <span class="quiet">{cause.message}</span>
              </label>
            ),
        )}
      </>
    );
  const isBlamed = ({ isBlamed }: TracedCause) => isBlamed;
  return (
    <>
      {!causes.some(isBlamed) && (
        <div class="verdict">
          <h2>kindguard found no cause in the cluster</h2>
          <p>{withoutCause}</p>
        </div>
      )}
      <div class="causes">
        {causes.length > (chosen ? 1 : 0) && (
          <div class="choices" role="radiogroup" aria-label="Causes, the likeliest first">
            {choices('Causes', isBlamed)}
            {choices('Also seen', ({ isBlamed, isUsual }) => !isBlamed && !isUsual)}
            {choices('In the last green run too', ({ isUsual }) => isUsual)}
          </div>
        )}
        {chosen && <CauseInFull key={job.place.cause} cause={chosen} />}
      </div>
    </>
  );
}

/** What the recording lacks, and what the report had no room for. */
export function Omissions() {
  const { unread, leftOut, causes } = useJob().data;
  const list = (heading: string, lines: string[]) =>
    lines.length > 0 && (
      <details class="unread" open={causes.length === 0}>
        <summary>
          {heading} <span class="count">{lines.length}</span>
        </summary>
        <ul>
          {lines.map((each, index) => (
            <li key={index}>{each}</li>
          ))}
        </ul>
      </details>
    );
  return (
    <>
      {list('Could not be read', unread)}
      {list('Left out of this report', leftOut)}
    </>
  );
}

function CauseInFull({ cause }: { cause: TracedCause }) {
  const { isBlamed, subject, spot, message, victims, remedy, evidence, release, since, until } = cause;
  const { lanes } = useJob();
  const tests = cause.tests.flatMap(({ key }) => lanes.get(key) ?? []);
  return (
    <article tabIndex={0} aria-label="The chosen cause">
      <CopyButton text={asText(cause, tests)} />
      {tests.slice(0, mostTests).map((test) => (
        <p key={test.key} class="about">
          <span class="badge failed">failed</span>
          <LaneLink spot={{ key: test.key, bar: 0 }} />
          {test.file && <code>{placeText(test)}</code>}
        </p>
      ))}
      {tests.length > mostTests && <p class="quiet">and {tests.length - mostTests} more</p>}
      <p class="about">
        <span class={isBlamed ? 'badge cause' : 'badge other'}>{isBlamed ? 'cause' : 'also seen'}</span>
        <LaneLink spot={spot}>{subject}</LaneLink>
        {cause.file && <code>{placeText(cause)}</code>}
        {release && <span class="quiet">Helm release {release}</span>}
        <span class="quiet">{spanText(since, until)}</span>
      </p>
      <h2>{message}</h2>
      {victims.length > 0 && (
        <ul class="victims" aria-label="Victims">
          {victims.map((victim, index) => (
            <li key={index}>
              <span class="quiet">so</span> <LaneLink spot={victim.spot}>{victim.subject}</LaneLink> {victim.message}
            </li>
          ))}
        </ul>
      )}
      {remedy && (
        <p class="remedy">
          <b>Try:</b> {remedy}
        </p>
      )}
      <EvidenceList evidence={evidence} />
    </article>
  );
}

/** As in the job's log. It has no link, since an artifact's address is signed, and lets anybody in. */
const asText = (cause: TracedCause, tests: Lane[]): string =>
  [
    ...tests.map((test) => `Failed: ${titleOf(test)}   ${placeText(test)}`),
    `Cause: ${cause.subject}: ${cause.message}   ${placeText(cause)}`.replace(
      /^Cause/,
      cause.isBlamed ? '$&' : 'Also seen',
    ),
    ...cause.victims.map(({ subject, message }) => `  so ${subject} ${message}`),
    ...(cause.remedy ? [`  Try: ${cause.remedy}`] : []),
    ...cause.evidence.map(({ source, text }) => `  Seen${source ? ` (${source})` : ''}: ${text}`),
  ]
    .map((line) => `${line.trimEnd()}\n`)
    .join('');
