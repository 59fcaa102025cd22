import { createAuthority } from './authority.ts';
import type { Dependencies } from './dependencies.ts';
import { chatTurnStarter } from './run-chats.ts';
import { Runner } from './runner.ts';
import { Scheduler } from './scheduler.ts';

export function startScheduling(deps: Dependencies) {
  const authority = createAuthority(deps);
  const runner = new Runner({ ...deps, authority });
  const scheduler = new Scheduler({ ...deps, runner });
  return { scheduler, authority, startChatTurn: chatTurnStarter(deps, runner, scheduler) };
}
