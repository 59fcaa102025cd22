import type { ConnectorFields, ConnectorRecord } from '../../platform/connectors/record.ts';
import { api, type Guarded, type Send, segment } from './connection.ts';

/** The services that visitors can connect, beside those in the configuration. */
export function connectorsClient(send: Send) {
  return {
    list: () => send<{ data: ConnectorRecord[] }>('GET', api`/connectors`),
    create: (fields: ConnectorFields) => send<ConnectorRecord>('POST', api`/connectors`, fields),
    replace: (id: string, fields: ConnectorFields & Guarded) =>
      send<ConnectorRecord>('PUT', api`/connectors/${id}`, fields),
    delete: (id: string) => send('DELETE', api`/connectors/${id}`),
  };
}

/** The connectors that a tenant's owners have added. */
export function customConnectorsClient(send: Send, tenant: string) {
  return {
    list: () => send<{ data: ConnectorRecord[] }>('GET', `${tenant}/connectors`),
    delete: (id: string) => send('DELETE', `${tenant}/connectors/${segment(id)}`),
  };
}
