import type { Limits } from '../infra/limits.ts';
import { factsOf, failedStream, ProviderError, silentReply } from './failure.ts';
import { hasContent } from './history.ts';
import { type DeltaSink, type Model, ModelError, type ModelRequest } from './model.ts';
import { type Spending, spendingOf } from './prices.ts';
import { type ReadReply, TemplateLeaks } from './template-leaks.ts';
import { estimateUsage, tokensOf } from './usage.ts';

export interface AttemptOptions {
  onDelta: DeltaSink;
  /** Is told what each failed or stopped reply cost, since providers bill those too. */
  onFailedReply?(spending: Spending): void;
  limits: Pick<Limits, 'modelFirstOutputMs' | 'modelSilenceMs'>;
}

/** Reasoning does not count for `hasShownText`. */
export type Outcome = { reply: ReadReply } | { error: ModelError; hasShownText: boolean };

/** One request, which fails if the model is silent for too long, even if the model ignores its signal. */
export function attempt(model: Model, request: ModelRequest, options: AttemptOptions): Promise<Outcome> {
  const { onDelta, onFailedReply, limits } = options;
  return new Promise((resolve, reject) => {
    request.signal.throwIfAborted();
    const controller = new AbortController();
    const startedAt = performance.now();
    let lastOutputAt: number | undefined;
    let outputChars = 0;
    let wasShown = false;
    let hasShownText = false;
    let isSettled = false;
    let timer: NodeJS.Timeout | undefined;

    const end = () => {
      isSettled = true;
      clearTimeout(timer);
      request.signal.removeEventListener('abort', onAbort);
    };
    const abandon = (cause: unknown) => {
      end();
      const reported = cause instanceof ProviderError ? cause.usage : undefined;
      if (reported && tokensOf(reported) > 0) onFailedReply?.(spendingOf(model, reported));
      else if (outputChars > 0 || !factsOf(cause).unbilled) {
        onFailedReply?.(spendingOf(model, estimateUsage(request, outputChars)));
      }
      controller.abort(cause);
    };
    const fail = (cause: unknown) => {
      if (isSettled) return;
      const error = cause instanceof ModelError ? cause : failedStream(cause);
      resolve({ error, hasShownText });
      abandon(error);
    };
    const cancel = (reason: unknown) => {
      reject(reason);
      abandon(reason);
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
    const leaks = new TemplateLeaks(model, request, (type, delta) => {
      if (isSettled || (type === 'reasoning' && !request.thinking)) return;
      wasShown = true;
      hasShownText ||= type === 'text';
      try {
        onDelta(type, delta);
      } catch (error) {
        if (!isSettled) cancel(error);
      }
    });
    const sink: DeltaSink = (type, delta) => {
      if (isSettled || delta === '') return;
      onProgress();
      outputChars += delta.length;
      leaks.feed(type, delta);
    };
    const run = async () => {
      const reply = leaks.end(await model.stream({ ...request, signal: controller.signal, onProgress }, sink));
      const hitOutputLimit = wasShown && reply.finish === 'length';
      if (!hitOutputLimit && !reply.parts.some(hasContent)) throw Object.assign(silentReply(), { usage: reply.usage });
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
