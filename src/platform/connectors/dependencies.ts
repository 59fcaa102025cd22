import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Settings } from '../../server/config/settings.ts';
import type { McpClient } from '../../tools/mcp/index.ts';
import type { Keyring } from '../identity/keyring.ts';
import type { Outbox } from '../outbox/outbox.ts';

export interface Dependencies {
  settings: Settings;
  store: Store;
  keyring: Keyring;
  egress: Egress;
  mcp: McpClient;
  outbox: Outbox;
  log: Log;
  publicUrl(): string;
}
