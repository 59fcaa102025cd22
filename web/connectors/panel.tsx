import { useState } from 'preact/hooks';
import { asClientError } from '../../src/sdk/client/errors.ts';
import type { ClientError, ConnectorView } from '../../src/sdk/client/index.ts';
import { focusList } from '../chat/focus.ts';
import { type Change, List } from '../panels/list.tsx';
import { Button } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Connect, CustomNote, Failure, isReady } from './connect.tsx';
import { useConnectorContext } from './strings.ts';

function Service({ connector, canRemove, change }: { connector: ConnectorView; canRemove: boolean; change: Change }) {
  const { assistant, t } = useConnectorContext();
  const { connectors } = assistant.client;
  const [isRemoving, setRemoving] = useState(false);
  const { id, name, connected, reconnect } = connector;
  const state = reconnect ?? (connected ? 'connected' : 'none');
  const act = (work: (id: string) => Promise<void>) => (event: Event) => {
    focusList(event);
    void change(work(id));
  };
  const removeLabel = t(isRemoving ? 'confirmRemoveService' : 'removeService');
  const others = (
    <>
      {state !== 'none' && (
        <Button aria-label={`${t('disconnect')}: ${name}`} onClick={act(connectors.disconnect)}>
          {t('disconnect')}
        </Button>
      )}
      {canRemove && (
        <Button
          look={isRemoving ? 'danger' : 'quiet'}
          aria-label={`${removeLabel}: ${name}`}
          onClick={isRemoving ? act(connectors.remove) : () => setRemoving(true)}
          onBlur={() => setRemoving(false)}
        >
          {removeLabel}
        </Button>
      )}
    </>
  );
  return (
    <li class="service" data-state={state}>
      <div class="entry">
        <span class="name">
          <Verbatim text={name} />
        </span>
        <span class="state muted" role="status">
          {t(`connection.${state}`)}
        </span>
        <CustomNote connector={connector} />
      </div>
      {isReady(connector) ? (
        <div class="choices">{others}</div>
      ) : (
        <Connect connector={connector} onConnected={change}>
          {others}
        </Connect>
      )}
    </li>
  );
}

function AddService({ change }: { change: Change }) {
  const { assistant, t } = useConnectorContext();
  const [isOpen, setOpen] = useState(false);
  const [error, setError] = useState<ClientError>();

  async function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    const { name, url, key } = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    try {
      await assistant.client.connectors.add({ name: String(name), url: String(url), auth: key ? 'key' : undefined });
      setOpen(false);
      setError(undefined);
      await change();
    } catch (failure) {
      setError(asClientError(failure));
    }
  }

  return (
    <li class="add-service">
      <Button look="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="plus" />
        {t('addService')}
      </Button>
      {isOpen && (
        <form onSubmit={onSubmit}>
          <label>
            {t('serviceName')}
            <input name="name" required maxLength={64} />
          </label>
          <label>
            {t('serviceUrl')}
            <input name="url" type="url" required placeholder="https://" />
          </label>
          <label class="tick">
            <input name="key" type="checkbox" />
            {t('serviceTakesKey')}
          </label>
          <p class="muted">{t('addServiceAdvice')}</p>
          <Failure error={error} />
          <Button type="submit" look="primary">
            {t('saveService')}
          </Button>
        </form>
      )}
    </li>
  );
}

export function Connections() {
  const { assistant, t } = useConnectorContext();
  /** A row without a connector is the form for adding one. */
  async function load(): Promise<{ connector?: ConnectorView; canAdd: boolean }[]> {
    const { connectors, can_add: canAdd = false } = await assistant.client.connectors.list();
    const rows = connectors.map((connector) => ({ connector, canAdd }));
    return canAdd ? [...rows, { canAdd }] : rows;
  }
  return (
    <List
      icon="link"
      intro={t('connectionsIntro')}
      empty={t('noConnectors')}
      load={load}
      row={({ connector, canAdd }, change) =>
        connector ? (
          <Service
            key={connector.id}
            connector={connector}
            canRemove={canAdd && Boolean(connector.custom_host)}
            change={change}
          />
        ) : (
          <AddService key="" change={change} />
        )
      }
    />
  );
}
