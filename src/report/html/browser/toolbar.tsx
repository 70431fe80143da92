import { useEffect, useRef } from 'preact/hooks';
import { counted } from '../../../base/text.ts';
import { zoomAtCursor, type Controls } from './keys.ts';

interface Props {
  text: string;
  onText: (text: string) => void;
  hidesHealthy: boolean;
  onHidesHealthy: (hides: boolean) => void;
  shown: number;
  total: number;
  controls: Controls;
}

export function Toolbar({ text, onText, hidesHealthy, onHidesHealthy, shown, total, controls }: Props) {
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.target === search.current) return;
      event.preventDefault();
      search.current?.focus();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
  const { view } = controls;
  return (
    <div class="toolbar">
      <h2>Timeline</h2>
      <input
        ref={search}
        type="search"
        aria-label="Filter"
        placeholder="Filter by name, message or log line"
        value={text}
        onInput={({ currentTarget }) => onText(currentTarget.value)}
      />
      <label>
        <input type="checkbox" checked={hidesHealthy} onChange={() => onHidesHealthy(!hidesHealthy)} /> Hide healthy
      </label>
      <output class="quiet">
        {shown} of {counted(total, 'object')}
      </output>
      <div class="zoom">
        <button aria-label="Zoom out" onClick={() => zoomAtCursor(controls, 0.5)}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => zoomAtCursor(controls, 2)}>
          +
        </button>
        <button onClick={() => view.show(view.whole)}>Whole job</button>
      </div>
    </div>
  );
}

const keys = [
  ['↑ ↓', 'object'],
  ['← →', 'trouble'],
  ['Enter', 'details'],
  ['Space', 'fold'],
  ['+ − 0', 'zoom'],
  ['Shift ← →', 'pan'],
  ['/', 'filter'],
];

export function Legend() {
  return (
    <footer class="quiet">
      <ul aria-label="Legend">
        {(['cause', 'victim', 'other'] as const).map((role) => (
          <li key={role}>
            <i class={`swatch ${role}`} /> {role === 'other' ? 'other trouble' : role}
          </li>
        ))}
        {['restart', 'refusal', 'deletion', 'test'].map((kind) => (
          <li key={kind}>
            <i class={`shape ${kind}`} /> {kind}
          </li>
        ))}
      </ul>
      <ul aria-label="Keys">
        {keys.map(([key, action]) => (
          <li key={key}>
            <kbd>{key}</kbd> {action}
          </li>
        ))}
      </ul>
    </footer>
  );
}
