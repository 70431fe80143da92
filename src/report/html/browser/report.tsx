import { useState } from 'preact/hooks';
import type { PageData } from '../page-data.ts';
import { Causes } from './causes.tsx';
import { TimelineView, type Focus } from './timeline.tsx';
import { spanText } from './times.ts';

export function Report({ title, explanation, timeline }: PageData) {
  const { startedAt, endedAt } = timeline;
  const [first] = explanation.causes;
  const [focus, setFocus] = useState<Focus | undefined>(first && { cause: first, subject: first.subject });
  return (
    <>
      <header>
        <h1>
          <span class="quiet">kindguard</span> {title}
        </h1>
        <p class="quiet">
          {new Date(startedAt).toISOString().slice(0, 10)}, {spanText(startedAt, endedAt)}. Times are UTC.
        </p>
      </header>
      <main>
        <Causes explanation={explanation} chosen={focus?.cause} onFocus={setFocus} />
        <TimelineView timeline={timeline} causes={explanation.causes} focus={focus} />
      </main>
    </>
  );
}
