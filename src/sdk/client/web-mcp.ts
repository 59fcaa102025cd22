import { outcomeUnknown } from './outcome-unknown.ts';
import type { FrontendTool } from './page-tools.ts';
import type { ChatOptions } from './state.ts';

interface RegisteredTool {
  name: string;
  description: string;
  /** Some browsers give it as JSON text. */
  inputSchema?: object | string;
  annotations?: { readOnlyHint?: boolean; consequentialHint?: boolean };
  window: unknown;
}

interface ModelContext {
  getTools?(): Promise<RegisteredTool[]>;
  executeTool(tool: RegisteredTool, input: unknown, options: { signal: AbortSignal }): Promise<string | null>;
}

/** The server's default for `limits.clientTools`, past which it would refuse the whole request. */
const MAX_TOOLS = 64;

/** The tools that this window registered. The browser may also list those of frames, which are not the host's. */
async function registeredIn(context: ModelContext): Promise<RegisteredTool[]> {
  return ((await context.getTools?.()) ?? []).filter(({ window }) => window === globalThis);
}

function readResult(text: string | null): unknown {
  try {
    return JSON.parse(text ?? 'null');
  } catch {
    return text;
  }
}

function asFrontendTool(context: ModelContext, tool: RegisteredTool): FrontendTool {
  const { name, description, inputSchema, annotations } = tool;
  const readOnly = annotations?.readOnlyHint === true && !annotations.consequentialHint;
  return {
    name,
    description,
    readOnly,
    confirmation: !readOnly,
    parameters: typeof inputSchema === 'string' ? JSON.parse(inputSchema || '{}') : inputSchema,
    async run(input, { signal }) {
      // One WebMCP draft takes the arguments as an object, another as JSON text. This value works as either.
      const objectOrJson = { ...input, [Symbol.toPrimitive]: () => JSON.stringify(input) };
      const text = await context.executeTool(tool, objectOrJson, { signal }).catch(async (error) => {
        const remains = (await registeredIn(context)).some((other) => other.name === name);
        throw remains ? error : outcomeUnknown('The page withdrew the tool before it gave a result.');
      });
      const result = readResult(text);
      if ((result as { isError?: unknown } | null)?.isError === true) throw new Error(text ?? '');
      return result;
    },
  };
}

/** The chat's own tools, then those that the host's page has registered through WebMCP under other names. */
export async function hostTools({ tools = [], webMcp = true }: ChatOptions): Promise<readonly FrontendTool[]> {
  const context = (globalThis as { document?: { modelContext?: ModelContext } }).document?.modelContext;
  if (!webMcp || !context) return tools;
  // A browser refuses where its permissions policy forbids tools, and the chat works without them.
  const registered = await registeredIn(context).catch(() => []);
  const others = registered.filter(({ name }) => !tools.some((own) => own.name === name));
  const room = Math.max(0, MAX_TOOLS - tools.length);
  if (others.length > room) console.warn(`Turnpike offers only ${room} of this page's ${others.length} WebMCP tools.`);
  return [...tools, ...others.slice(0, room).map((tool) => asFrontendTool(context, tool))];
}
