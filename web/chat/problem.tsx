import type { ClientError } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { useShared } from './shared.ts';

interface ProblemProps {
  error: ClientError;
  draftKept?: boolean;
  onRetry(): void;
}

export function Problem({ error: { code, message, retryAfterSeconds: seconds }, draftKept, onRetry }: ProblemProps) {
  const { say } = useShared();
  const sentences = [
    say.code(`error.${code}`, message),
    seconds && say('retryIn', { seconds }),
    draftKept && say('draftKept'),
  ];
  return (
    <Callout tone="danger" action={<Button onClick={onRetry}>{say('retry')}</Button>}>
      {sentences.filter(Boolean).join(' ')}
    </Callout>
  );
}
