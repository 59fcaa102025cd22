import type { Turns } from '../../agent/turn/turns.ts';
import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Settings } from '../../server/config/settings.ts';
import type { Visitors } from '../identity/visitors.ts';
import type { Outbox } from '../outbox/outbox.ts';

/** What the parts of scheduling share. */
export interface Dependencies {
  settings: Settings;
  log: Log;
  store: Store;
  egress: Egress;
  outbox: Outbox;
  visitors: Visitors;
  turns: Turns;
  hostApiKey: string;
}
