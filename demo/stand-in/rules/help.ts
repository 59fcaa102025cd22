import { mentionedIn } from '../language.ts';
import { escapeMarkdown } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';

const HOW_TO =
  /\bhow (?:long|do|does|can|to)\b|\bwhat (?:happens|do i do|should i do)\b|\bwhen (?:do|will) i get paid\b/;
const TOPIC = /\b(?:policy|payouts?|fees?|delivery times?|help (?:articles?|cent(?:re|er)))\b/;

interface Found {
  data: { passages: { ref: string; title: string; text: string }[] };
}

export const answerFromHelp: Rule = {
  example: 'How long does a refund take?',
  // A question that names an order is about that order.
  when: [new RegExp(`${HOW_TO.source}|${TOPIC.source}`), /^(?!.*\b\d{4}\b)/],
  *answer({ text }) {
    const input = { query: text, limit: 1 };
    const { data } = yield* call<Found>({ tool: 'search_knowledge', input, to: 'search the help articles' });
    // A model would judge whether the passage answers. This only asks that its title has a word of the question.
    const subject = text.replace(/\b(?:how|and|long|takes?)\b/g, '');
    const [passage] = mentionedIn(subject, data.passages, ({ title }) => title);
    return passage ? `${escapeMarkdown(passage.text)}[^${passage.ref}]` : 'The help articles do not cover that.';
  },
};
