export { type ErrorCode, TurnpikeError } from './errors.ts';
export type { MintReply, MintRequest } from './identity/mint-request.ts';
export type { Model } from './models/model.ts';
export { defineTool, type ToolContext, type ToolDefinition } from './tools/builtin.ts';
export { createTurnpike, type Turnpike, type TurnpikeOptions } from './turnpike.ts';
