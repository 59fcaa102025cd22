import { useEffect, useState } from 'preact/hooks';
import type { ConnectorView } from '../../src/sdk/client/index.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { Connect } from './connect.tsx';
import { useConnectorContext } from './strings.ts';

/** A button for each service that needs a new sign-in, next to where that has caused trouble. */
export function Reconnect() {
  const { assistant, t } = useConnectorContext();
  const [connectors, setConnectors] = useState<ConnectorView[]>([]);
  const [renewed, setRenewed] = useState<string[]>([]);
  useEffect(() => {
    // If this fails, the text beside it still says what to do.
    assistant.client.connectors.list().then(
      (listed) => setConnectors(listed.connectors.filter(({ reconnect }) => reconnect)),
      () => {},
    );
  }, []);
  return (
    <>
      {connectors.map((connector) => {
        const { id, name, reconnect = 'expired' } = connector;
        return (
          <div key={id} class="card reconnect">
            <p role="status">
              <Verbatim
                text={renewed.includes(id) ? t('nowConnected', { name }) : `${name}: ${t(`connection.${reconnect}`)}`}
              />
            </p>
            {!renewed.includes(id) && (
              <Connect connector={connector} onConnected={() => setRenewed((ids) => [...ids, id])} />
            )}
          </div>
        );
      })}
    </>
  );
}
