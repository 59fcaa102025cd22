import type { LiveTurn } from '../../../../agent/turn/live-turn.ts';
import type { TurnEvent } from '../../../../protocol/events.ts';
import { rfc3339 } from '../../../../util/time.ts';
import type { Encoding } from '../../event-stream.ts';

/** The native format: each event as one line of JSON, with the ids of its chat and message. */
export function svedaEncoding({ chatId, messageId, startedAt }: LiveTurn): Encoding {
  const timestamp = rfc3339(startedAt);
  const inMessage = { chatId, messageId, timestamp };
  const deltaEnd = `,${JSON.stringify(inMessage).slice(1)}\n\n`;
  let started = false;

  function toWire(event: TurnEvent): object {
    switch (event.type) {
      case 'tool.result':
        // Before `message.start`, it answers a call of an earlier message.
        return started ? { ...event, ...inMessage } : { ...event, timestamp };
      case 'message.end':
        return started ? { ...event, ...inMessage } : { ...event, chatId, timestamp };
      case 'chat.title':
        return { ...event, chatId, timestamp };
      case 'tool.progress': {
        const task = { id: event.toolCallId, label: event.title, status: 'running', detail: event.message };
        return { ...event, tasks: [task], ...inMessage };
      }
      default:
        return { ...event, ...inMessage };
    }
  }

  return {
    headers: { 'x-sveda-protocol-version': '1.0' },
    encode(event, id) {
      if ('delta' in event)
        return `id: ${id}\ndata: {"type":"${event.type}","delta":${JSON.stringify(event.delta)}${deltaEnd}`;
      if (event.type === 'message.start') started = true;
      return `id: ${id}\ndata: ${JSON.stringify(toWire(event))}\n\n`;
    },
    end: () => 'data: [DONE]\n\n',
  };
}
