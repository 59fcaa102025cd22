import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Assistant } from './assistant.ts';
import type { Translate } from './strings.ts';

export interface ChatContextValue {
  assistant: Assistant;
  t: Translate;
}

export const ChatContext = createContext(undefined as unknown as ChatContextValue);

export const useChatContext = (): ChatContextValue => useContext(ChatContext);
