// Tools open a prompt, so a found tool that joins their list empties the provider's cache. Anthropic and OpenAI can take
// its definition as the search's result instead, and then the prompt only grows.
import type {
  LanguageModelV3FunctionTool as FunctionTool,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultOutput,
} from '@ai-sdk/provider';
import { isObject, type JsonObject, parseJson } from '../../util/json.ts';
import type { WireMessage } from '../history.ts';
import type { ToolSearch } from '../model.ts';

type Declared = NonNullable<LanguageModelV3CallOptions['tools']>[number];

/** One vendor's way of loading tools on demand. */
export interface ToolLoading {
  /** How the list declares the search tool, and a tool that a search in the prompt loads. */
  declareSearch?(tool: FunctionTool): Declared;
  declareLoaded(tool: FunctionTool): Declared[];
  encodeSearch?(call: LanguageModelV3ToolCallPart): LanguageModelV3ToolCallPart;
  /** Undefined keeps the result as text. */
  encodeFinds(tools: FunctionTool[]): LanguageModelV3ToolResultOutput | undefined;
  /** The arguments of a search, from what the package reports. */
  readSearch?(input: string): string;
}

export const CLAUDE_TOOL_LOADING: ToolLoading = {
  declareLoaded: (tool) => [{ ...tool, providerOptions: { anthropic: { deferLoading: true } } }],
  // Anthropic refuses a result that has text beside its references.
  encodeFinds(tools) {
    const referenceTo = ({ name }: FunctionTool) => ({ anthropic: { type: 'tool-reference', toolName: name } });
    const value = tools.map((tool) => ({ type: 'custom' as const, providerOptions: referenceTo(tool) }));
    return value.length > 0 ? { type: 'content', value } : undefined;
  },
};

export const OPENAI_TOOL_LOADING: ToolLoading = {
  declareSearch: ({ name, description, inputSchema }) => ({
    type: 'provider',
    id: 'openai.tool_search',
    name,
    args: { execution: 'client', description, parameters: inputSchema },
  }),
  declareLoaded: () => [],
  encodeSearch(call) {
    // A search that was made as a function call, or by another model, has no item id of the right kind.
    const hasItemId = /"itemId":"tsc_/.test(JSON.stringify(call.providerOptions ?? {}));
    const item = { itemId: `tsc_${call.toolCallId}` };
    const providerOptions = hasItemId ? call.providerOptions : { openai: item, azure: item };
    return { ...call, input: { arguments: call.input, call_id: call.toolCallId }, providerOptions };
  },
  encodeFinds: (found) => ({
    type: 'json',
    value: {
      tools: found.map(({ name, description, inputSchema }) => {
        const parameters = inputSchema as JsonObject;
        return { type: 'function', name, description, parameters, strict: false, defer_loading: true };
      }),
    },
  }),
  readSearch(input) {
    const call = parseJson(input);
    return isObject(call) && 'call_id' in call ? JSON.stringify(call.arguments ?? {}) : input;
  },
};

interface Request {
  prompt: LanguageModelV3Message[];
  tools: FunctionTool[];
}

/** Moves found tools from the list to the searches that found them. One whose search has left the prompt stays listed. */
export function withLoadedTools(loading: ToolLoading, search: ToolSearch, history: WireMessage[], request: Request) {
  const found = new Map(request.tools.filter(({ name }) => search.found.has(name)).map((tool) => [tool.name, tool]));
  const findsOf = new Map<string, FunctionTool[]>();
  for (const part of history.flatMap((message) => (message.role === 'assistant' ? message.parts : []))) {
    if (part.type !== 'call' || part.name !== search.tool) continue;
    findsOf.set(part.id, part.loads?.flatMap((name) => found.get(name) ?? []) ?? []);
  }
  const loaded = new Set([...findsOf.values()].flat());

  const prompt = request.prompt.map((message) => {
    if (message.role !== 'assistant' && message.role !== 'tool') return message;
    const content = message.content.map((part) => {
      const finds = 'toolCallId' in part && findsOf.get(part.toolCallId);
      if (finds && part.type === 'tool-call') return loading.encodeSearch?.(part) ?? part;
      return finds && part.type === 'tool-result'
        ? { ...part, output: loading.encodeFinds(finds) ?? part.output }
        : part;
    });
    return { ...message, content } as LanguageModelV3Message;
  });
  const tools = request.tools.flatMap((tool) => {
    if (tool.name === search.tool) return loading.declareSearch?.(tool) ?? tool;
    return loaded.has(tool) ? loading.declareLoaded(tool) : tool;
  });
  return { prompt, tools };
}
