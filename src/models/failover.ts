import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../infra/limits.ts';
import type { Log } from '../infra/log.ts';
import { brokenReply, failedStream, ProviderError } from './failure.ts';
import { hasContent } from './history.ts';
import { type Fallbacks, imageFallbacks, mayBeAboutImages } from './images.ts';
import { type DeltaSink, type Model, ModelError, type ModelReply, type ModelRequest } from './model.ts';

const BACKOFF_MS = [250, 750];
const MAX_RETRY_AFTER_MS = 5_000;
const COOL_DOWN_MS = 30_000;

interface StepOptions {
  onDelta: DeltaSink;
  onSwitch(from: Model, to: Model): void;
  onImagesLeftOut?(notice: string): void;
  limits: Pick<Limits, 'modelFirstOutputMs' | 'modelSilenceMs'>;
  log: Log;
}

type Outcome = { reply: ModelReply } | { error: ModelError; wasVisible: boolean };

const coolingUntil = new WeakMap<Model, number>();

/**
 * Runs one step on the first model that answers. Once output was visible, a failure is final: two answers are never joined.
 * Rejects with a `ModelError`, with the signal's reason, or with whatever `onDelta` throws.
 */
export async function runStep(
  models: readonly Model[],
  request: ModelRequest,
  options: StepOptions,
): Promise<ModelReply & { model: Model }> {
  const now = Date.now();
  const isCooling = (model: Model) => Number((coolingUntil.get(model) ?? 0) > now);
  const order = models.toSorted((a, b) => isCooling(a) - isCooling(b));
  const errors: ModelError[] = [];
  let previous = models[0];
  for (const model of order) {
    if (previous && previous !== model) options.onSwitch(previous, model);
    previous = model;
    const outcome = await tryModel(model, request, options, model === order.at(-1) ? BACKOFF_MS : []);
    if ('reply' in outcome) return { ...outcome.reply, model };
    if (outcome.wasVisible) throw outcome.error;
    errors.push(outcome.error);
  }
  // Prefer a context overflow: it is the only failure that the caller can fix.
  throw errors.find((error) => error.code === 'context_overflow') ?? errors[0];
}

async function tryModel(
  model: Model,
  request: ModelRequest,
  options: StepOptions,
  backoffMs: number[],
): Promise<Outcome> {
  const outcome = await attemptWithImages(model, imageFallbacks(model, request), options);
  if ('reply' in outcome) {
    coolingUntil.delete(model);
    return outcome;
  }
  const { error, wasVisible } = outcome;
  options.log.warn({ model: model.id, code: error.code, detail: error.detail }, 'model failed');
  const { outage, retryAfterMs } = error instanceof ProviderError ? error.facts : {};
  if (outage) coolingUntil.set(model, Date.now() + COOL_DOWN_MS);

  const [waitMs, ...laterMs] = backoffMs;
  if (wasVisible || waitMs === undefined || retryAfterMs === undefined || retryAfterMs > MAX_RETRY_AFTER_MS)
    return outcome;
  const { signal } = request;
  await sleep(retryAfterMs || waitMs * (1 + Math.random() / 4), null, { signal }).catch(() => signal.throwIfAborted());
  return tryModel(model, request, options, laterMs);
}

/** Retries with fewer images while the model refuses them, so that the text still gets an answer. */
async function attemptWithImages(model: Model, [first, ...rest]: Fallbacks, options: StepOptions): Promise<Outcome> {
  const outcome = await attempt(model, first.request, options);
  if ('reply' in outcome) {
    if (first.notice) options.onImagesLeftOut?.(first.notice);
    return outcome;
  }
  if (rest.length === 0 || outcome.wasVisible || !mayBeAboutImages(outcome.error)) return outcome;
  options.log.warn({ model: model.id, detail: outcome.error.detail }, 'request sent again with fewer images');
  return attemptWithImages(model, rest as Fallbacks, options);
}

/** One request, which fails if the model is silent for too long, even if the model ignores its signal. */
function attempt(model: Model, request: ModelRequest, { onDelta, limits }: StepOptions): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    request.signal.throwIfAborted();
    const controller = new AbortController();
    const startedAt = performance.now();
    let lastOutputAt: number | undefined;
    let wasVisible = false;
    let isSettled = false;
    let timer: NodeJS.Timeout | undefined;

    const end = () => {
      isSettled = true;
      clearTimeout(timer);
      request.signal.removeEventListener('abort', onAbort);
    };
    const fail = (error: unknown) => {
      if (isSettled) return;
      end();
      resolve({ error: error instanceof ModelError ? error : failedStream(error), wasVisible });
      controller.abort(error);
    };
    const cancel = (reason: unknown) => {
      end();
      reject(reason);
      controller.abort(reason);
    };
    const onAbort = () => cancel(request.signal.reason);

    const checkDeadline = () => {
      const dueAt =
        lastOutputAt === undefined ? startedAt + limits.modelFirstOutputMs : lastOutputAt + limits.modelSilenceMs;
      const leftMs = dueAt - performance.now();
      // The first output can move the deadline earlier, so check again within `modelSilenceMs`.
      if (leftMs > 0) timer = setTimeout(checkDeadline, Math.min(Math.ceil(leftMs), limits.modelSilenceMs));
      else fail(silenceError(lastOutputAt === undefined ? 'modelFirstOutputMs' : 'modelSilenceMs'));
    };
    const onProgress = () => {
      lastOutputAt = performance.now();
    };
    const sink: DeltaSink = (type, delta) => {
      if (isSettled || delta === '') return;
      onProgress();
      if (type === 'reasoning' && !request.thinking) return;
      wasVisible = true;
      try {
        onDelta(type, delta);
      } catch (error) {
        cancel(error);
      }
    };
    const run = async () => {
      const reply = await model.stream({ ...request, signal: controller.signal, onProgress }, sink);
      const hitOutputLimit = wasVisible && reply.finish === 'length';
      if (!hitOutputLimit && !reply.parts.some(hasContent)) throw brokenReply('The reply has no text and no call.');
      end();
      resolve({ reply });
    };

    request.signal.addEventListener('abort', onAbort);
    timer = setTimeout(checkDeadline, Math.min(limits.modelFirstOutputMs, limits.modelSilenceMs));
    run().catch(fail);
  });
}

function silenceError(limit: string): ProviderError {
  const explanation = `The model was silent for longer than limits.${limit}.`;
  return new ProviderError('llm_error', explanation, { outage: true }, 'The model did not answer in time.');
}
