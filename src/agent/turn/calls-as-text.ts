import type { AnsweredCall, ModelMessage, TextPart } from '../../models/model.ts';
import { untrusted } from './prompt.ts';

/**
 * The plainest form of a history: user and assistant in turn, with no reasoning and no calls. Each call becomes a
 * record on the user's side, where the model will not take it for a way to make one. The latest exchange keeps its
 * calls while tools are offered. Undefined if the history has this form already.
 */
export function withCallsAsText(messages: ModelMessage[], offersTools: boolean): ModelMessage[] | undefined {
  const end = offersTools ? messages.findLastIndex(({ role }) => role === 'user') : messages.length;
  const past = messages.slice(0, end);
  if (past.every(({ parts }) => parts.every((part) => part.type === 'text' && !part.providerData))) return undefined;
  const plain = past.flatMap((message): ModelMessage[] => {
    if (message.role === 'user') return [message];
    const said: ModelMessage = { role: 'assistant', parts: message.parts.filter((part) => part.type === 'text') };
    const records = message.parts.filter((part) => part.type === 'call').map(recordOf);
    return records.length > 0 ? [said, { role: 'user', parts: records }] : [said];
  });
  return [...plain, ...messages.slice(end)];
}

function recordOf({ name, input, result }: AnsweredCall): TextPart {
  const call = untrusted(`${name} ${JSON.stringify(input)}`);
  return { type: 'text', text: `[A record, not the user's words. You called:\n${call}\nIts result:\n${result.text}]` };
}
