import type { Capabilities } from '../capabilities.ts';

export const CODE_SOURCE_ID = 'code';

/** Source code is the one thing that a token with no policy does not get. */
export const mayReadCode = (capabilities: Capabilities): boolean => capabilities.restricted && capabilities.code;
