import { steadyNow } from '../util/time.ts';
import { factsOf } from './failure.ts';
import type { Model, ModelError } from './model.ts';

const COOL_DOWN_MS = 30_000;

/** What the turns of this process have learnt about a model. */
class Health {
  /** Until then the model is tried last. */
  coolingUntil = 0;
  /** Until then its provider's rate limit holds, and unattended turns send it nothing. */
  limitedUntil = 0;
  answers = 0;
  /** The size of the largest request that it has answered. */
  largestBytes = 0;

  answered(): void {
    this.coolingUntil = 0;
    this.answers += 1;
  }

  failed(error: ModelError): void {
    const { outage, retryAfterMs } = factsOf(error);
    if (outage) this.coolingUntil = steadyNow() + COOL_DOWN_MS;
    if (error.code === 'rate_limited' && retryAfterMs) this.limitedUntil = steadyNow() + retryAfterMs;
  }

  limitFor(ms: number): void {
    this.limitedUntil = Math.max(this.limitedUntil, steadyNow() + ms);
  }
}

const known = new WeakMap<Model, Health>();

export function healthOf(model: Model): Health {
  const health = known.get(model) ?? new Health();
  known.set(model, health);
  return health;
}
