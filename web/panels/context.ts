import { useChatContext } from '../chat/context.ts';
import type { PanelStringName } from './strings.ts';

export const usePanelContext = useChatContext<PanelStringName>;
