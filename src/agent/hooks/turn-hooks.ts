import { z } from 'zod';
import type { Log } from '../../infra/log.ts';
import type { ModelMessage, ModelRequest } from '../../models/model.ts';
import type { CallOutcome } from '../../tools/source.ts';
import { withDeadline } from '../../util/abort.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, type Json, nestsDeeperThan } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import type { Authorization } from '../approvals/authorize.ts';
import type { Call } from '../calls/call.ts';
import type { HookCall, HookContext, Hooks, HookTurn } from './types.ts';

const TOO_SLOW = new Error('It took longer than limits.hookTimeoutMs.');
const VERDICT_CHARS = 500;
const WITHHELD = 'A check of its result failed, so the result is withheld.';

const verdictText = z
  .string()
  .trim()
  .min(1)
  .transform((text) => oneLine(text, VERDICT_CHARS));
const verdictSchema = z.union([z.strictObject({ refuse: verdictText }), z.strictObject({ ask: verdictText })]);
const promptSchema = z.strictObject({
  instructions: z.string(),
  messages: z.array(z.custom<ModelMessage>((message) => isObject(message) && Array.isArray(message.parts))).min(1),
});
const media = z.object({ mediaType: z.string(), data: z.string() });
const successSchema = z.looseObject({
  value: z.custom<Json>((value) => value !== undefined && !nestsDeeperThan(value)),
  images: z.array(media).optional(),
  files: z.array(media.extend({ name: z.string() })).optional(),
});
const failureSchema = z.looseObject({ error: z.string() });

/** A copy, so that a hook cannot change the arguments that were checked and shown. */
function shownToHook({ id, name, input, readOnly, source }: Call): HookCall {
  const from = source && { kind: source.kind, name: source.name };
  return { id, name, input: structuredClone(input), readOnly, source: from };
}

interface Scope extends Omit<HookContext, 'signal'> {
  timeoutMs: number;
  /** Aborts when the turn is stopped. */
  signal: AbortSignal;
  log: Log;
}

/** Runs the host's hooks for one turn. One that throws, hangs or returns the wrong thing fails closed. */
export class TurnHooks {
  readonly #hooks: Hooks;
  readonly #scope: Scope;

  constructor(hooks: Hooks, scope: Scope) {
    this.#hooks = hooks;
    this.#scope = scope;
  }

  /** Rejects if the hook fails, so that no model reads what it has not checked. */
  readonly beforeModel = async (request: ModelRequest): Promise<ModelRequest> => {
    const { beforeModel } = this.#hooks;
    if (!beforeModel) return request;
    const prompt = { instructions: request.instructions, messages: structuredClone(request.messages) };
    const check = async (context: HookContext) => promptSchema.parse((await beforeModel(prompt, context)) ?? prompt);
    const checked = await this.#run('beforeModel', check, request.signal);
    request.signal.throwIfAborted();
    if (checked) return { ...request, ...checked };
    throw new TurnpikeError('hook_failed', 'A check of this chat failed, so the assistant was not asked. Try again.');
  };

  /** The same decision or a stricter one. */
  async beforeTool(call: Call, decided: Authorization): Promise<Authorization> {
    const { beforeTool } = this.#hooks;
    if (!beforeTool || decided.kind === 'refuse') return decided;
    const { channel, signal } = this.#scope;
    const check = async (context: HookContext): Promise<Authorization> => {
      const verdict = verdictSchema.nullish().parse(await beforeTool(shownToHook(call), context));
      if (!verdict) return decided;
      if ('refuse' in verdict) return { kind: 'refuse', reason: 'hook_refused', note: verdict.refuse };
      if (channel === 'workflow') return { kind: 'refuse', reason: 'needs_approval', note: verdict.ask };
      // No grant would spare the next card, so none is offered.
      const card = decided.kind === 'ask' ? decided : ({ kind: 'ask', reason: 'hook' } as const);
      return { ...card, choices: ['approve', 'deny'], note: verdict.ask };
    };
    return (await this.#run('beforeTool', check, signal)) ?? { kind: 'refuse', reason: 'hook_failed' };
  }

  /** A stop does not cut this short, since a write's result must still be recorded. */
  async afterTool(call: Call, outcome: CallOutcome): Promise<CallOutcome> {
    const { afterTool } = this.#hooks;
    if (!afterTool) return outcome;
    const { kind, mark, ...parts } = outcome;
    const check = async (context: HookContext) => {
      // A function tool or a cache may still hold the original.
      const result = structuredClone(parts);
      const replaced = JSON.parse(JSON.stringify((await afterTool(result, shownToHook(call), context)) ?? result));
      return kind === 'ok'
        ? { ...successSchema.parse(replaced), kind, mark }
        : { ...failureSchema.parse(replaced), kind, mark };
    };
    const checked = await this.#run('afterTool', check);
    if (checked) return checked;
    // A write that happened must not be reported as failed, or it would be tried again.
    if (kind === 'ok' && !call.readOnly) return { kind, value: `The call succeeded. ${WITHHELD}` };
    return { kind: kind === 'lost' ? kind : 'failed', error: WITHHELD };
  }

  async afterTurn(describe: () => HookTurn): Promise<void> {
    const { afterTurn } = this.#hooks;
    if (afterTurn) await this.#run('afterTurn', async (context) => afterTurn(structuredClone(describe()), context));
  }

  /** Undefined if the hook failed, or `stopped` aborted first. */
  async #run<T>(
    hook: keyof Hooks,
    work: (context: HookContext) => Promise<T>,
    stopped?: AbortSignal,
  ): Promise<T | undefined> {
    const { visitor, chatId, channel, timeoutMs, log } = this.#scope;
    const { tenantId, id, role } = visitor;
    try {
      return await withDeadline({ timeoutMs, tooSlow: TOO_SLOW, stopped }, (signal) =>
        work({ visitor: { tenantId, id, role }, chatId, channel, signal }),
      );
    } catch (error) {
      if (!stopped?.aborted) log.error({ err: error, hook }, 'a hook failed');
      return undefined;
    }
  }
}
