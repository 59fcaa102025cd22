import type { Runtime } from '../../server/runtime.ts';

export type Dependencies = Pick<Runtime, 'store' | 'keyring' | 'keys' | 'settings' | 'publicUrl'>;
