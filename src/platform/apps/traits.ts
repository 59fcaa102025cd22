import { allowsServerTool } from '../../tools/capabilities.ts';
import type { SourceTraits } from '../../tools/traits.ts';

/** Of an app's server and of its page, which are one party to every rule. */
export const APP_TRAITS: SourceTraits = {
  kind: 'app',
  offered: { chat: 'all', scheduled: 'all' },
  unasked: { scheduled: 'reads' },
  alwaysAllow: 'installation',
  inPolicy: allowsServerTool,
  budget: 'shared',
  thirdParty: true,
  remote: true,
};
