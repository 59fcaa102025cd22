import type { Log } from '../infra/log.ts';
import { steadyNow } from '../util/time.ts';
import { type AttemptOptions, attempt, type Outcome } from './attempt.ts';
import { factsOf, pointsAtSettings } from './failure.ts';
import { healthOf } from './health.ts';
import { type Fallbacks, imageFallbacks, mayBeAboutImages } from './images.ts';
import type { Model, ModelError, ModelRequest } from './model.ts';
import { type Patience, Retries } from './retries.ts';
import type { ReadReply } from './template-leaks.ts';
import { NO_USAGE } from './usage.ts';

const NUDGE = '\n[Now go on, or tell the user the outcome.]';

export interface StepOptions extends AttemptOptions {
  onSwitch(from: Model, to: Model): void;
  onImagesLeftOut?(notice: string): void;
  patience?: Patience;
  /** Sees the request once, before any model does, and gives the one to send. */
  prepare?(request: ModelRequest): Promise<ModelRequest>;
  /** The request's last message is not the user's: it holds the files of a tool's result. */
  endsInResultFiles?: boolean;
  log: Log;
}

export type StepReply = ReadReply & { model: Model };

/**
 * Runs one step on the first model that answers, and tries again those whose failure is transient. Once text was shown, a
 * failure is final: two answers are never joined.
 * Rejects with a `ModelError`, with the signal's reason, or with whatever `onDelta` throws.
 */
export async function runStep(models: readonly Model[], given: ModelRequest, options: StepOptions): Promise<StepReply> {
  const request = options.prepare ? await options.prepare(given) : given;
  const retries = new Retries(request.signal, options.patience);
  const errors = new Map<Model, ModelError>();
  let previous = models[0];
  let silentModel: Model | undefined;
  for (let round = models; round.length > 0; round = await retries.next(errors)) {
    await retries.waitForLimit(round);
    for (const model of healthyFirst(round, options)) {
      if (previous && previous !== model && !errors.has(model)) options.onSwitch(previous, model);
      previous = model;
      const asked = (silentModel && nudged(request, options)) || request;
      const outcome = await attemptWithImages(model, imageFallbacks(model, asked), options);
      if ('reply' in outcome) {
        healthOf(model).answered();
        return { ...outcome.reply, model };
      }
      const { error } = outcome;
      options.log.warn({ model: model.id, code: error.code, detail: error.detail }, 'model failed');
      healthOf(model).failed(error);
      if (outcome.hasShownText) throw error;
      errors.set(model, error);
      if (factsOf(error).silent) silentModel = model;
    }
  }
  // After a tool's result, a model may have nothing to add.
  if (silentModel && nudged(request, options))
    return { parts: [], finish: 'stop', usage: NO_USAGE, model: silentModel };
  // Prefer a failure that the caller can fix by changing the request.
  const all = [...errors.values()];
  throw (
    all.find((error) => error.code === 'context_overflow') ??
    all.find((error) => factsOf(error).filtered) ??
    all.find((error) => error.code !== 'insufficient_credits' && !pointsAtSettings(factsOf(error).status)) ??
    all[0]
  );
}

function healthyFirst(models: readonly Model[], { patience }: StepOptions): Model[] {
  const now = steadyNow();
  const isUnhealthy = (model: Model) => {
    const { coolingUntil, limitedUntil } = healthOf(model);
    return Number(coolingUntil > now || (patience !== undefined && limitedUntil > now));
  };
  return models.toSorted((a, b) => isUnhealthy(a) - isUnhealthy(b));
}

/** A model that said nothing would do so again, so this adds a line to the last tool result. Undefined if there is none. */
function nudged(request: ModelRequest, { endsInResultFiles }: StepOptions): ModelRequest | undefined {
  if (endsInResultFiles) {
    return { ...request, messages: [...request.messages, { role: 'user', parts: [{ type: 'text', text: NUDGE }] }] };
  }
  const last = request.messages.at(-1);
  const call = last?.role === 'assistant' && last.parts.findLast((part) => part.type === 'call');
  if (!call) return undefined;
  const withNudge = { ...call, result: { ...call.result, text: call.result.text + NUDGE } };
  const parts = last.parts.map((part) => (part === call ? withNudge : part));
  return { ...request, messages: request.messages.with(-1, { ...last, parts }) };
}

/** Retries with fewer images while the model refuses them, so that the text still gets an answer. */
async function attemptWithImages(model: Model, [first, ...rest]: Fallbacks, options: StepOptions): Promise<Outcome> {
  const outcome = await attempt(model, first.request, options);
  if ('reply' in outcome) {
    if (first.notice) options.onImagesLeftOut?.(first.notice);
    return outcome;
  }
  if (rest.length === 0 || outcome.hasShownText || !mayBeAboutImages(outcome.error)) return outcome;
  options.log.warn({ model: model.id, detail: outcome.error.detail }, 'request sent again with fewer images');
  return attemptWithImages(model, rest as Fallbacks, options);
}
