import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { asClientError } from '../../src/sdk/client/errors.ts';
import type { ClientError, ConnectorView } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { useConnectorContext } from './strings.ts';

export const isReady = ({ connected, reconnect }: ConnectorView): boolean => connected && !reconnect;

export function Failure({ error }: { error?: ClientError }) {
  const { t } = useConnectorContext();
  return error ? <Callout tone="danger">{t.code(`error.${error.code}`, error.message)}</Callout> : null;
}

export function CustomNote({ connector: { custom_host: host } }: { connector: ConnectorView }) {
  const { t } = useConnectorContext();
  return host ? <span class="muted">{t('customService', { host })}</span> : null;
}

interface ConnectProps {
  connector: ConnectorView;
  onConnected(): void;
  /** More buttons, after Connect. */
  children?: ComponentChildren;
}

/** The Connect button, with the field for a key, the wait for the other window, and what went wrong. */
export function Connect({ connector, onConnected, children }: ConnectProps) {
  const { assistant, t } = useConnectorContext();
  const [error, setError] = useState<ClientError>();
  const [isWaiting, setWaiting] = useState(false);
  const attempt = useRef<AbortController | undefined>(undefined);
  const isShown = useRef(true);
  // The sign-in goes on if the visitor leaves this view, but must not act on what they have turned to.
  useEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  const { id, name, auth, reconnect } = connector;
  const label = t(reconnect ? 'reconnect' : 'connect');

  async function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    // The second click of a double click would cancel the first.
    if (isWaiting) return;
    const key = new FormData(event.currentTarget as HTMLFormElement).get('key')?.toString();
    attempt.current = new AbortController();
    const { signal } = attempt.current;
    setError(undefined);
    setWaiting(true);
    try {
      await assistant.client.connectors.connect(id, { key, signal });
      if (isShown.current) onConnected();
    } catch (failure) {
      if (!signal.aborted) setError(asClientError(failure));
    }
    setWaiting(false);
  }

  const keyLabel = t('serviceKey', { name });
  return (
    <form class="connect" onSubmit={onSubmit}>
      {auth === 'key' && (
        <input name="key" type="password" required autocomplete="off" aria-label={keyLabel} placeholder={keyLabel} />
      )}
      <div class="choices">
        <Button type="submit" look="primary" aria-label={`${label}: ${name}`} aria-disabled={isWaiting}>
          {isWaiting && <Icon name="spinner" />}
          {label}
        </Button>
        {children}
      </div>
      {isWaiting && auth !== 'key' && (
        <Callout action={<Button onClick={() => attempt.current?.abort()}>{t('cancelSignIn')}</Button>}>
          {t('signingIn')}
        </Callout>
      )}
      <Failure error={error} />
    </form>
  );
}
