export type {
  HookCall,
  HookContext,
  HookPrompt,
  HookResult,
  Hooks,
  HookTurn,
  HookVerdict,
} from './agent/hooks/types.ts';
export type { Model } from './models/model.ts';
export type { MintReply, MintRequest } from './platform/identity/mint-request.ts';
export { createTurnpike, type Turnpike, type TurnpikeOptions } from './server/turnpike.ts';
export { ToolError } from './tools/functions/errors.ts';
export { defineTool, type ToolContext, type ToolDefinition } from './tools/functions/source.ts';
export { type ErrorCode, TurnpikeError } from './util/errors.ts';
