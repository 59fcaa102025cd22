import { z } from 'zod';
import { limitsSchema, type SourceLimits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Progress } from '../../protocol/sources.ts';
import type { Role } from '../../protocol/visitor.ts';
import { withDeadline } from '../../util/abort.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { type JsonObject, nestsDeeperThan } from '../../util/json.ts';
import { allowsServerTool } from '../capabilities.ts';
import { buildListing } from '../listing.ts';
import type { CallOutcome, CardContext, Listing, Preview, ResultMark, Source, Tool } from '../source.ts';
import type { SourceProvider } from '../sources.ts';
import { READS_EVERYWHERE, type SourceTraits } from '../traits.ts';
import { isDeliberate, messageFor, ToolError } from './errors.ts';

export interface ToolContext {
  /** Who the call is for. Take the tenant from here, never from an argument. */
  visitor: { tenantId: string; id: string; role: Role };
  chatId: string;
  /** Unique to this call; fit to be an idempotency key. */
  callId: string;
  /** Aborts at the deadline and, for a preview or a read-only tool, when the turn is stopped. */
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

type PreviewContext = Pick<ToolContext, 'visitor' | 'chatId' | 'signal'>;

/** A tool that runs inside this process. */
export interface ToolDefinition<Input = JsonObject> {
  name: string;
  title?: string;
  description: string;
  /** A zod schema or a JSON Schema. The default takes no arguments. */
  inputSchema?: z.ZodType<Input> | JsonObject;
  /** A tool that does not say so counts as a write, and asks first. */
  readOnly?: boolean;
  /** It can send its arguments to an outsider, as a web fetch does. It then asks after any untrusted text. */
  openWorld?: boolean;
  /** Asks every time, and cannot be allowed in advance. */
  alwaysAsks?: boolean;
  /** `trusted` if no outsider can have written any of what it returns, and `untrusted` if that is outsiders' text. */
  results?: ResultMark;
  /** Sentences that the card shows beside the arguments. If it throws, no card appears. */
  preview?(input: Input, context: PreviewContext): string[] | Promise<string[]>;
  /** The model is given what this returns, as JSON, or the message of a `ToolError` that it throws. */
  run(input: Input, context: ToolContext): unknown;
}

/** One of Turnpike's own tools, whose card may also fill in the arguments. */
export interface BuiltinDefinition<Input = JsonObject> extends ToolDefinition<Input> {
  card?(input: Input, context: PreviewContext & CardContext): Promise<Preview>;
}

/** Infers the type of `run`'s input from a zod schema. */
export function defineTool<Input = JsonObject>(definition: ToolDefinition<Input>): ToolDefinition<Input> {
  return definition;
}

export const FUNCTION_TRAITS: SourceTraits = {
  kind: 'builtin',
  offered: { ...READS_EVERYWHERE, chat: 'all' },
  unasked: READS_EVERYWHERE,
  inPolicy: allowsServerTool,
  results: 'unvetted',
};

export const BUILTIN = {
  id: 'builtin',
  ruleName: 'builtin',
  traits: FUNCTION_TRAITS,
  name: 'Built in',
  address: 'builtin',
};

const LIMITS = limitsSchema.parse({}).host;
const TOO_SLOW = 'The tool did not answer in time.';

export function inMcpForm(definition: Omit<ToolDefinition<unknown>, 'run'>): object {
  const { name, title, description, inputSchema, readOnly, openWorld, alwaysAsks, results } = definition;
  return {
    name,
    title,
    description,
    inputSchema: inputSchema instanceof z.ZodType ? z.toJSONSchema(inputSchema, { io: 'input' }) : inputSchema,
    annotations: { readOnlyHint: readOnly === true, ...(openWorld && { openWorldHint: true }) },
    _meta: { ...(alwaysAsks && { confirmation: 'required' }), ...(results && { 'turnpike/results': results }) },
  };
}

/** Stops the start at a definition that cannot be offered, since the caller can fix it. */
export function listBuiltins(definitions: readonly Omit<ToolDefinition<unknown>, 'run'>[]): Listing {
  const listing = buildListing(definitions.map(inMcpForm), { limits: LIMITS });
  const dropped = listing.changes.find((change) => change.action === 'dropped');
  if (dropped) throw new TurnpikeError('invalid_setting', `tools: ${dropped.tool}: ${dropped.message}`);
  return listing;
}

/** The host's functions on every channel, and `chatTools` where a visitor is at the screen. */
export function functionProvider(
  tools: ToolDefinition<unknown>[],
  chatTools: BuiltinDefinition<unknown>[],
  limits: SourceLimits,
  log: Log,
): SourceProvider {
  const [inChat, unattended] = [[...tools, ...chatTools], tools].map((definitions) =>
    definitions.length > 0 ? builtinSources(definitions, limits, log) : undefined,
  );
  return (visitor, { channel, chatId }) => {
    const sourceFor = channel === 'chat' ? inChat : unattended;
    return sourceFor ? [sourceFor(visitor, chatId)] : [];
  };
}

/** Makes each turn's source for these tools. */
export function builtinSources(
  definitions: readonly BuiltinDefinition<unknown>[],
  limits: SourceLimits,
  log: Log,
): (visitor: Visitor, chatId: string) => Source {
  const listing = listBuiltins(definitions);
  const definitionOf = (tool: Tool) =>
    definitions.find(({ name }) => name === tool.originalName) as BuiltinDefinition<unknown>;

  const deadline = { timeoutMs: limits.callTimeoutMs, tooSlow: new DOMException(TOO_SLOW, 'TimeoutError') };

  return ({ tenantId, id, role }, chatId) => ({
    ...BUILTIN,
    resultChars: limits.resultChars,
    list: async () => listing,
    preview: (tool, input, { signal: stopped, ...card }) =>
      withDeadline({ ...deadline, stopped }, (signal) => {
        const context = { visitor: { tenantId, id, role }, chatId, signal };
        return preview(definitionOf(tool), input, context, card).catch((error) => {
          throw new Error(messageFor(error, tool.name, log));
        });
      }),
    call(tool, input, { callId, signal: stopped, onProgress }) {
      const context = { visitor: { tenantId, id, role }, chatId, callId, onProgress };
      const outcome = withDeadline({ ...deadline, stopped }, (signal) =>
        run(definitionOf(tool), input, { ...context, signal }, log),
      );
      return outcome.catch(() => ({ kind: 'lost', error: stopped?.aborted ? 'The call was stopped.' : TOO_SLOW }));
    },
  });
}

/** A copy, so that the stored arguments stay those that the card showed. */
async function inputFor({ inputSchema }: ToolDefinition<unknown>, input: JsonObject): Promise<unknown> {
  const copy = structuredClone(input);
  if (!(inputSchema instanceof z.ZodType)) return copy;
  const parsed = await inputSchema.safeParseAsync(copy);
  if (!parsed.success) throw new ToolError(z.prettifyError(parsed.error));
  return parsed.data;
}

async function preview(
  definition: BuiltinDefinition<unknown>,
  input: JsonObject,
  context: PreviewContext,
  card: Omit<CardContext, 'signal'>,
): Promise<Preview> {
  if (definition.card) return definition.card(await inputFor(definition, input), { ...context, ...card });
  return { details: await definition.preview?.(await inputFor(definition, input), context) };
}

async function run(
  definition: ToolDefinition<unknown>,
  input: JsonObject,
  context: ToolContext,
  log: Log,
): Promise<CallOutcome> {
  let returned: unknown;
  try {
    returned = await definition.run(await inputFor(definition, input), context);
  } catch (error) {
    // Only a deliberate error shows that nothing happened.
    return {
      kind: isDeliberate(error) && !context.signal.aborted ? 'failed' : 'lost',
      error: messageFor(error, definition.name, log),
    };
  }
  try {
    const value = JSON.parse(JSON.stringify(returned ?? { success: true, data: null }));
    return { kind: 'ok', value: nestsDeeperThan(value) ? JSON.stringify(value) : value };
  } catch {
    return { kind: 'lost', error: 'The tool ran, but what it returned is not JSON.' };
  }
}
