import { useMemo } from 'preact/hooks';
import { counted } from '../../../base/text.ts';
import type { Place } from '../address.ts';
import { groupOf } from '../tree.ts';
import { zoomAtCursor, type Controls } from './controls.ts';

interface Props {
  onFilter: (change: Place) => void;
  hidesHealthy: boolean;
  shown: number;
  /** How many more would match, if the healthy were shown. */
  healthyMatches: number;
  controls: Controls;
}

export function Toolbar({ onFilter, hidesHealthy, shown, healthyMatches, controls }: Props) {
  const { view, job } = controls;
  const { lanes } = job.data;
  const namespaces = useMemo(() => [...new Set(lanes.map(groupOf))].sort(), [lanes]);
  const toggleHealthy = () => job.adjust({ healthy: hidesHealthy ? 'show' : 'hide' });
  return (
    <div class="toolbar">
      <h2>Timeline</h2>
      <input
        type="search"
        aria-label="Filter"
        placeholder="Filter by name, message or evidence"
        value={job.place.filter ?? ''}
        onInput={({ currentTarget }) => onFilter({ filter: currentTarget.value })}
      />
      <select
        aria-label="Namespace"
        value={job.place.namespace ?? ''}
        onChange={({ currentTarget }) => onFilter({ namespace: currentTarget.value })}
      >
        <option value="">All of the job</option>
        {namespaces.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <label>
        <input type="checkbox" checked={hidesHealthy} onChange={toggleHealthy} /> Hide healthy
      </label>
      <output class="quiet">
        {shown} of {counted(lanes.length, 'lane')}
      </output>
      {healthyMatches > 0 && (
        <button class="link" onClick={toggleHealthy}>
          Show {healthyMatches} healthy
        </button>
      )}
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

const bars = { cause: 'cause', victim: 'victim', other: 'other problem', passed: 'passed', failed: 'failed' };

const keys = [
  ['↑ ↓', 'lane'],
  ['← →', 'problem'],
  ['Enter', 'details'],
  ['1–4', 'tab'],
  ['Space', 'fold'],
  ['+ − 0', 'zoom'],
  ['/', 'search'],
];

export function Legend() {
  return (
    <footer class="quiet">
      <ul aria-label="Legend">
        {Object.entries(bars).map(([type, name]) => (
          <li key={type}>
            <i class={`swatch ${type}`} /> {name}
          </li>
        ))}
        {['restart', 'refusal', 'deletion'].map((kind) => (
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
