import { useState } from 'preact/hooks';
import { IconButton } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';

const SHOWN_MS = 1500;
const ICONS = { copy: 'copy', copyCode: 'copy', copied: 'check', copyFailed: 'failed' } as const;

export function Copy({ text, label = 'copy' }: { text(): string; label?: 'copy' | 'copyCode' }) {
  const { t } = useChatContext();
  const [outcome, setOutcome] = useState<'copied' | 'copyFailed'>();
  async function copy() {
    // A frame may lack the permission.
    setOutcome(
      await navigator.clipboard.writeText(text()).then(
        () => 'copied' as const,
        () => 'copyFailed' as const,
      ),
    );
    setTimeout(() => setOutcome(undefined), SHOWN_MS);
  }
  const state = outcome ?? label;
  // A page served over plain http has no clipboard.
  return navigator.clipboard && <IconButton icon={ICONS[state]} label={t(state)} onClick={copy} />;
}
