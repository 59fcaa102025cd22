import { Transform } from 'node:stream';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { App } from './app.ts';
import { minuteWindows } from './rate-limit.ts';

/** Bodies up to this size are not counted: the limits on requests bound them well enough. */
export const FREE_BYTES = 16 * 1024;

/** Counts bytes, and gives the refusal once they are past a minute's limit. A negative count gives bytes back. */
export type Quota = (visitor: VisitorRef, bytes: number) => TurnpikeError | undefined;

declare module 'fastify' {
  interface FastifyInstance {
    /** Set on the routes behind `countBodies`. */
    bodyQuota: Quota;
  }
}

/** What one visitor sends past their own limit costs the tenant nothing. */
export function byteQuota(what: string, limits: { visitor: number; tenant: number }): Quota {
  const windowOf = minuteWindows();

  function spend(owner: VisitorRef, bytes: number, max: number, whose: string): TurnpikeError | undefined {
    const window = windowOf(visitorKey(owner));
    window.count = Math.max(0, window.count + bytes);
    if (window.count <= max) return undefined;
    return new TurnpikeError(
      'rate_limited',
      `${whose} can send ${max} bytes of ${what} a minute. Try again in a minute.`,
    );
  }
  return (visitor, bytes) =>
    spend(visitor, bytes, limits.visitor, 'You') ??
    spend({ tenantId: visitor.tenantId, id: '' }, bytes, limits.tenant, 'This account');
}

/** A body takes memory from its first byte, so large ones are counted as they arrive. Uploads have their own limit. */
export function countBodies(app: App, quota: Quota): void {
  app.decorate('bodyQuota', quota);
  app.addHook('preParsing', ({ method, headers, visitor }, _reply, payload, done) => {
    const isSmall = Number(headers['content-length']) <= FREE_BYTES;
    if (method === 'GET' || isSmall || /^multipart\//i.test(headers['content-type'] ?? '')) return done(null, payload);
    const counted = new Transform({
      transform: (chunk: Buffer, _encoding, next) => next(quota(visitor, chunk.length), chunk),
    });
    // The rest is dropped, so that the sender gets to read the refusal.
    counted.on('error', () => payload.resume());
    done(null, payload.pipe(counted));
  });
}
