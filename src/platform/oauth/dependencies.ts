import type { Store } from '../../infra/store/store.ts';
import type { Settings } from '../../server/config/settings.ts';
import type { SigningKeys } from '../apps/signing-keys.ts';
import type { Keyring } from '../identity/keyring.ts';

export interface Dependencies {
  store: Store;
  keyring: Keyring;
  keys: SigningKeys;
  settings: Settings;
  publicUrl(): string;
}
