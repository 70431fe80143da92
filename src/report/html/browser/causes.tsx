import type { Cause, Explanation } from '../../../base/cause.ts';
import { EvidenceList } from './evidence.tsx';
import type { Focus } from './timeline.tsx';
import { spanText } from './times.ts';

interface Props {
  explanation: Explanation;
  chosen: Cause | undefined;
  onFocus: (focus: Focus) => void;
}

export function Causes({ explanation: { causes, unread, withoutCause }, chosen, onFocus }: Props) {
  const choices = (heading: string, some: Cause[]) =>
    some.length > 0 && (
      <>
        <h2>
          {heading} <span class="count">{some.length}</span>
        </h2>
        {some.map((cause, index) => (
          <label key={index} class={cause.isBlamed ? 'choice active' : 'choice'}>
            <input
              type="radio"
              name="cause"
              checked={cause === chosen}
              onClick={() => onFocus({ cause, subject: cause.subject })}
              onFocus={({ currentTarget }) => currentTarget.parentElement?.scrollIntoView({ block: 'nearest' })}
            />
            <b>{cause.subject}</b>
            <span class="quiet">{cause.message}</span>
          </label>
        ))}
      </>
    );
  return (
    <section aria-label="Causes">
      <div class="causes">
        {causes.length > 1 && (
          <div class="choices" role="radiogroup" aria-label="Causes, the likeliest first">
            {choices(
              'Causes',
              causes.filter(({ isBlamed }) => isBlamed),
            )}
            {choices(
              'Also seen',
              causes.filter(({ isBlamed }) => !isBlamed),
            )}
          </div>
        )}
        {chosen ? (
          <CauseInFull key={causes.indexOf(chosen)} cause={chosen} onFocus={onFocus} />
        ) : (
          <article>
            <h2>kindguard found no cause in the cluster</h2>
            <p>{withoutCause}</p>
          </article>
        )}
      </div>
      {unread.length > 0 && (
        <details class="unread" open={causes.length === 0}>
          <summary>
            Could not be read <span class="count">{unread.length}</span>
          </summary>
          <ul>
            {unread.map((each, index) => (
              <li key={index}>{each}</li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}

function CauseInFull({ cause, onFocus }: { cause: Cause; onFocus: Props['onFocus'] }) {
  const { isBlamed, subject, message, victims, remedy, evidence, file = cause.template, line, release, since, until } = cause;
  const link = (subject: string) => (
    <button class="link" title="Show in the timeline" onClick={() => onFocus({ cause, subject, opens: true })}>
      {subject}
    </button>
  );
  return (
    <article tabIndex={0} aria-label="The chosen cause">
      <p class="about">
        <span class={isBlamed ? 'badge cause' : 'badge other'}>{isBlamed ? 'cause' : 'also seen'}</span>
        {link(subject)}
        {file && <code>{line ? `${file}:${line}` : file}</code>}
        {release && <span class="quiet">Helm release {release}</span>}
        <span class="quiet">{spanText(since, until)}</span>
      </p>
      <h2>{message}</h2>
      {victims.length > 0 && (
        <ul class="victims" aria-label="Victims">
          {victims.map((victim, index) => (
            <li key={index}>
              <span class="quiet">so</span> {link(victim.subject)} {victim.message}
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
