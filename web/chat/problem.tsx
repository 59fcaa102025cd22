import type { ClientError } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';

interface ProblemProps {
  error: ClientError;
  draftKept?: boolean;
  onRetry(): void;
}

export function Problem({ error: { code, message, retryAfterSeconds: seconds }, draftKept, onRetry }: ProblemProps) {
  const { t } = useChatContext();
  const sentences = [
    t.code(`error.${code}`, message),
    seconds && t('retryIn', { seconds }),
    draftKept && t('draftKept'),
  ];
  return (
    <Callout tone="danger" action={<Button onClick={onRetry}>{t('retry')}</Button>}>
      {sentences.filter(Boolean).join(' ')}
    </Callout>
  );
}
