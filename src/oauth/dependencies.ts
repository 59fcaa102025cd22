import type { SigningKeys } from '../apps/signing-keys.ts';
import type { Settings } from '../config/settings.ts';
import type { Keyring } from '../identity/keyring.ts';
import type { Store } from '../store/store.ts';

export interface Dependencies {
  store: Store;
  keyring: Keyring;
  keys: SigningKeys;
  settings: Settings;
  publicUrl(): string;
}
