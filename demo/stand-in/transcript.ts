import type { Model } from 'turnpike';
import { normalize } from './language.ts';
import type { Request } from './rule.ts';

type Message = Parameters<Model['stream']>[0]['messages'][number];
export type AnsweredCall = Extract<Message['parts'][number], { type: 'call' }>;

/** Turnpike hands a model whatever came from a tool or a page inside these tags. */
export const untrustedIn = (text: string): string | undefined => /<(untrusted-[\w-]+)>\n(.*)\n<\/\1>/s.exec(text)?.[2];

const callsIn = (messages: Message[]): AnsweredCall[] =>
  messages.flatMap((message) => (message.role === 'user' ? [] : message.parts.filter((part) => part.type === 'call')));

const RECENT_MESSAGES = 12;

/** A few words with no request of their own, such as "1042" or "the mugs". */
const SHORT_REPLY =
  /^(?!.*\b(?:no|never|where|what|show|sales|orders|stock|help|thanks|refund|ship|add)\b)\S+(?: \S+){0,2}$/;

/** What the last of the messages asks for. A short reply to the stand-in's question completes the request before it. */
function requestIn(messages: Message[]): string {
  let request = '';
  let question = '';
  for (const message of messages.slice(-RECENT_MESSAGES)) {
    const said = message.parts[0]?.type === 'text' ? message.parts[0].text : '';
    if (message.role === 'assistant') {
      question = /^(?:Which|How|What) [^.?]*\?/m.exec(said)?.[0] ?? '';
      continue;
    }
    const text = normalize(said);
    // The reply names the one order that is meant, in place of any that were named before.
    const begun =
      question === 'Which order?' ? request.replace(/#?\b\d{4}\b|\b(?:all|every|each|both)\b/g, '') : request;
    request = question && SHORT_REPLY.test(text) ? `${begun} ${text}` : text;
    question = '';
  }
  return request;
}

/** The stand-in reads no files, and must not take one's text for the request or the page. */
function withoutFiles(message: Message): Message {
  if (message.role !== 'user') return message;
  return { role: 'user', parts: message.parts.filter(({ text }) => !/^The user attached .*\n<untrusted-/.test(text)) };
}

/** The user's latest request, and the calls that have been made for it so far. */
export function readTranscript(all: Message[]): { said: string; request: Request; calls: AnsweredCall[] } {
  const messages = all.map(withoutFiles);
  const latest = messages.findLastIndex(({ role }) => role === 'user');
  const fromUser = messages.filter((message) => message.role === 'user');
  // Turnpike adds context as a user message's second part. It describes the page whenever that has changed.
  const page = fromUser.map(({ parts }) => untrustedIn(parts[1]?.text ?? '')).findLast(Boolean);
  return {
    said: fromUser.at(-1)?.parts[0]?.text ?? '',
    request: {
      text: requestIn(messages.slice(0, latest + 1)),
      earlier: callsIn(messages.slice(0, latest))
        .map(({ input }) => input)
        .reverse(),
      timezone: /^Time: .* \(([^;)]+)/m.exec(fromUser.at(-1)?.parts[1]?.text ?? '')?.[1] ?? 'UTC',
      page: JSON.parse(page ?? '{}'),
    },
    calls: callsIn(messages.slice(latest)),
  };
}
