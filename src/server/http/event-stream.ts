import type { OutgoingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { LiveTurn } from '../../agent/turn/live-turn.ts';
import type { Limits } from '../../infra/limits.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { asEscapes } from '../../util/text.ts';
import { onClosed } from './readers.ts';

/** More events than a turn can have, so that ids rise through a whole chat and an id names its turn. */
const IDS_PER_TURN = 100_000_000;
const WRITE_CHARS = 64 * 1024;

/** JSON leaves these as they are, but Python's httpx ends a line at each, which would lose the event. */
const LINE_ENDS = /[\u0085\u2028\u2029]/g;

/** One stream format. It is given every event of the turn in order, so it may keep state. */
export interface Encoding {
  headers?: OutgoingHttpHeaders;
  /** What opens the stream, without waiting for the first event. */
  start?(): string;
  /** Whole SSE frames, or nothing. */
  encode(event: TurnEvent, id: number): string;
  /** What ends the stream. */
  end(): string;
}

interface ReaderOptions {
  limits: Limits;
  /** Events up to this id are skipped, if it is one of this turn's. */
  lastEventId?: number;
}

/** Writes a turn to one reader, no faster than it reads. */
export function streamTurn(
  reply: FastifyReply,
  turn: LiveTurn,
  encoding: Encoding,
  { limits, lastEventId = 0 }: ReaderOptions,
): void {
  const response = reply.raw;
  const { events } = turn;
  let next = 0;

  function pump(): void {
    const firstId = turn.ordinal * IDS_PER_TURN + 1;
    const skipped = lastEventId - firstId < events.length ? lastEventId - firstId + 1 : 0;
    while (!response.writableEnded && !response.writableNeedDrain && !response.destroyed) {
      let text = '';
      for (; next < events.length && text.length < WRITE_CHARS; next += 1) {
        const frames = encoding.encode(events[next] as TurnEvent, firstId + next);
        if (next >= skipped) text += frames;
      }
      text = text.replace(LINE_ENDS, asEscapes);
      if (turn.ended && next === events.length) response.end(text + encoding.end());
      else if (text) response.write(text);
      else return;
    }
  }

  const leave = turn.watch(pump);
  reply.hijack();
  const keepAlive = setInterval(() => {
    if (!response.writableNeedDrain && !response.writableEnded) response.write(': keep-alive\n\n');
  }, limits.keepAliveMs);
  response.on('drain', pump);
  onClosed(reply, () => {
    clearInterval(keepAlive);
    leave();
  });
  response.writeHead(200, {
    ...(reply.getHeaders() as OutgoingHttpHeaders),
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache',
    'x-accel-buffering': 'no',
    ...encoding.headers,
  });
  const opening = encoding.start?.();
  if (opening) response.write(opening);
  else response.flushHeaders();
  pump();
}
