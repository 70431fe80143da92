import { useState } from 'preact/hooks';

export function CopyButton({ text }: { text: string }) {
  const [outcome, setOutcome] = useState<{ text: string; label: string }>();
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome({ text, label: 'Copied' });
    } catch {
      setOutcome({ text, label: 'The browser forbids copying' });
    }
  }
  return (
    <button class="copy" aria-live="polite" onClick={() => void copy()}>
      {outcome?.text === text ? outcome.label : 'Copy'}
    </button>
  );
}
