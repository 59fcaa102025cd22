import { useChatContext } from '../chat/context.ts';
import type { CardStringName } from './strings.ts';

export const useCardContext = useChatContext<CardStringName>;
