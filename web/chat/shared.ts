import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Assistant } from './assistant.ts';
import type { Wording } from './strings.ts';

interface Shared {
  assistant: Assistant;
  say: Wording;
}

export const SharedContext = createContext(undefined as unknown as Shared);

export const useShared = (): Shared => useContext(SharedContext);
