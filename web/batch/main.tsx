import { render } from 'preact';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import { ChatContext, type ChatContextValue } from '../chat/context.ts';
import { lateStyles } from '../ui/late-styles.ts';
import rows from '../ui/rows.css?inline';
import own from './batch.css?inline';
import { BatchCard } from './card.tsx';

const addStyles = lateStyles(rows, own);

/** Draws or updates the card in the chat element. With no calls, removes it. */
export function show(container: HTMLElement, context: ChatContextValue, calls: ToolPart[]): void {
  if (calls.length > 0) addStyles(container);
  render(
    <ChatContext.Provider value={context}>{calls.length > 0 && <BatchCard calls={calls} />}</ChatContext.Provider>,
    container,
  );
}
