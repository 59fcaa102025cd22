import type { FastifyReply } from 'fastify';
import type { App } from './app.ts';

/** On every route, closes the connection of a client that has bytes waiting and has taken none for `stalledMs`. */
export function dropStalledReaders(app: App, stalledMs: number): void {
  app.addHook('onRequest', (_request, { raw }, done) => {
    // With nothing waiting, it is the server that is silent. Its next write starts the timer again.
    raw.setTimeout(stalledMs, () => raw.writableLength > 0 && raw.destroy());
    done();
  });
}

/** Calls `listener` once, when the reply has been sent or its connection is gone. */
export function onClosed({ raw, request }: FastifyReply, listener: () => void): void {
  const { socket } = request.raw;
  function closed(): void {
    raw.off('close', closed);
    socket.off('close', closed);
    listener();
  }
  if (raw.destroyed || socket.destroyed) listener();
  else {
    raw.on('close', closed);
    // A pipelined reply that still waits for its connection gets no `close` of its own.
    socket.setMaxListeners(0).on('close', closed);
  }
}

/** Calls `listener` if the client leaves before its reply is complete. */
export function onHangUp(reply: FastifyReply, listener: () => void): void {
  onClosed(reply, () => reply.raw.writableEnded || listener());
}
