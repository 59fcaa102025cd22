import type { Turns } from '../../agent/turn/turns.ts';
import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Settings } from '../../server/config/settings.ts';
import type { Visitors } from '../identity/visitors.ts';
import type { Outbox } from '../outbox/outbox.ts';
import { type Authority, createAuthority } from './authority.ts';
import { chatTurnStarter } from './run-chats.ts';
import { Runner } from './runner.ts';
import { Scheduler } from './scheduler.ts';

interface Dependencies {
  settings: Settings;
  log: Log;
  store: Store;
  egress: Egress;
  outbox: Outbox;
  visitors: Visitors;
  turns: Turns;
  hostApiKey: string;
}

interface Scheduling {
  scheduler: Scheduler;
  authority: Authority;
  startChatTurn: Turns['start'];
}

export function startScheduling(deps: Dependencies): Scheduling {
  const { limits } = deps.settings;
  const authority = createAuthority(deps);
  const runner = new Runner({ ...deps, authority });
  const scheduler = new Scheduler({ ...deps, runner, limits });
  const startChatTurn = chatTurnStarter({ ...deps, runner, scheduler, leaseMs: limits.leaseMs });
  return { scheduler, authority, startChatTurn };
}
