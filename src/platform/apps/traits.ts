import { allowsServerTool } from '../../tools/capabilities.ts';
import type { SourceTraits } from '../../tools/traits.ts';

/** Every rule treats an app's server and its page as one source. */
export const APP_TRAITS: SourceTraits = {
  kind: 'app',
  offered: { chat: 'all', scheduled: 'all' },
  unasked: { scheduled: 'reads' },
  alwaysAllow: 'installation',
  inPolicy: allowsServerTool,
  budget: 'shared',
  results: 'third_party',
  thirdParty: true,
  remote: true,
};
