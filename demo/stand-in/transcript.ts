import type { Model } from 'turnpike';
import { normalize } from './language.ts';
import type { Request } from './rule.ts';

type Message = Parameters<Model['stream']>[0]['messages'][number];
export type AnsweredCall = Extract<Message['parts'][number], { type: 'call' }>;

/** Turnpike hands a model whatever came from a tool or a page inside these tags. */
export const untrustedIn = (text: string): string | undefined => /<(untrusted-[\w-]+)>\n(.*)\n<\/\1>/s.exec(text)?.[2];

const callsIn = (messages: Message[]): AnsweredCall[] =>
  messages.flatMap((message) => (message.role === 'user' ? [] : message.parts.filter((part) => part.type === 'call')));

/** The user's latest request, and the calls that have been made for it so far. */
export function readTranscript(messages: Message[]): { request: Request; calls: AnsweredCall[] } {
  const latest = messages.findLastIndex(({ role }) => role === 'user');
  const fromUser = messages.filter((message) => message.role === 'user');
  // A message's second part is its setting, which describes the page whenever that has changed.
  const page = fromUser.map(({ parts }) => untrustedIn(parts[1]?.text ?? '')).findLast(Boolean);
  return {
    request: {
      text: normalize(fromUser.at(-1)?.parts[0]?.text ?? ''),
      earlier: callsIn(messages.slice(0, latest))
        .map(({ input }) => input)
        .reverse(),
      page: JSON.parse(page ?? '{}'),
    },
    calls: callsIn(messages.slice(latest)),
  };
}
