import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type * as artifacts from '../artifacts/main.tsx';
import type * as highlight from '../highlight/main.tsx';
import type * as markdown from '../markdown/main.tsx';
import type { Assistant } from './assistant.ts';
import type { Loader } from './loader.ts';
import type { Translate } from './strings.ts';

/** `Name` is the strings that a file loaded on demand adds. */
export interface ChatContextValue<Name extends string = never> {
  assistant: Assistant;
  t: Translate<Name>;
  /** The files that other files on demand use too. They share these loaders, so that each is fetched once. */
  loaders: {
    artifacts: Loader<typeof artifacts>;
    highlight: Loader<typeof highlight>;
    markdown: Loader<typeof markdown>;
  };
}

export const ChatContext = createContext(undefined as unknown as ChatContextValue);

export const useChatContext = <Name extends string = never>() => useContext(ChatContext) as ChatContextValue<Name>;
