import { useEffect, useId, useState } from 'preact/hooks';
import { asClientError } from '../../src/sdk/client/errors.ts';
import type { ClientError, ConnectorView, ToolPart } from '../../src/sdk/client/index.ts';
import { focusNextCard } from '../chat/focus.ts';
import { Problem } from '../chat/problem.tsx';
import { Button } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Connect, CustomNote, isReady } from './connect.tsx';
import { useConnectorContext } from './strings.ts';

/** Signs the visitor in, and then approves the call that asked for it, so that the turn goes on. */
export function ConnectCard({ call }: { call: ToolPart }) {
  const { assistant, t } = useConnectorContext();
  const { chat, client, signIn } = assistant;
  const headingId = useId();
  const [connector, setConnector] = useState<ConnectorView>();
  const [error, setError] = useState<ClientError>();
  const goOn = () => void chat.decide(call.toolCallId, 'approve');
  const decide = (decision: 'approve' | 'deny') => (event: Event) => {
    focusNextCard(event);
    void chat.decide(call.toolCallId, decision);
  };

  async function load() {
    setError(undefined);
    try {
      setConnector((await client.connectors.list()).connectors.find(({ id }) => id === call.input.service));
    } catch (failure) {
      setError(asClientError(failure));
    }
  }
  useEffect(() => {
    // This tab itself went to the provider and has come back.
    if (signIn?.connector && signIn.connector.id === call.input.service && !signIn.connector.inPopup) goOn();
    else void load();
  }, [signIn]);

  const notNow = <Button onClick={decide('deny')}>{t('notNow')}</Button>;
  return (
    <div class="card" part="card" role="group" aria-labelledby={headingId} tabIndex={-1}>
      <div id={headingId}>
        <p class="eyebrow">
          <Icon name="link" />
          {t('connectionNeeded')}
        </p>
        <h3>
          <Verbatim text={t('connectService', { name: connector?.name ?? String(call.input.service) })} />
        </h3>
        {connector && <CustomNote connector={connector} />}
      </div>
      <p>{t(connector && isReady(connector) ? 'connection.connected' : 'connectAdvice')}</p>
      {error && <Problem error={error} onRetry={load} />}
      {connector && !isReady(connector) ? (
        <Connect connector={connector} onConnected={goOn}>
          {notNow}
        </Connect>
      ) : (
        <div class="choices">
          {connector && (
            <Button look="primary" onClick={decide('approve')}>
              {t('continue')}
            </Button>
          )}
          {notNow}
        </div>
      )}
    </div>
  );
}
