const NUMBER_WORDS = new Map([
  ...'two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'
    .split(' ')
    .map((word, index) => [word, index + 2] as const),
  ...'twenty thirty forty fifty sixty seventy eighty ninety'
    .split(' ')
    .map((word, index) => [word, (index + 2) * 10] as const),
]);

/** Maps typos to the rules' keywords. A typo is a letter dropped, doubled or swapped with the next. */
const TYPOS = new Map(
  'refund refunds order orders stock inventory shipping shipped warehouse reviews discount highlight'
    .split(' ')
    .flatMap((word) =>
      [...word.slice(1, -1)].flatMap((letter, index) => {
        const [head, tail] = [word.slice(0, index + 1), word.slice(index + 2)];
        const slips = [tail, letter + letter + tail, tail.slice(0, 1) + letter + tail.slice(1)];
        return slips.map((slip) => [head + slip, word] as const);
      }),
    ),
);

/** Longer text is cut, which bounds the cost of the rules' patterns. */
const MAX_CHARS = 500;

/** Normalizes case, accents, numbers, money and typos, so that the rules match one spelling. */
export function normalize(text: string): string {
  return text
    .slice(0, MAX_CHARS)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/(?<=\d),(?=\d{3}\b)/g, '')
    .replace(/(?<=\d),(?=\d\d?\b)/g, '.')
    .replace(/\b(order|refund|ship)(?=\d)/g, '$1 ')
    .replace(/(\d+(?:\.\d+)?) ?\$(?!\d| \d{1,3}\b)/g, '$$$1')
    .replace(/\$ (?=\d)/g, '$$')
    .replace(/\bhalf a dozen\b/g, '6')
    .replace(/\b(?:a )?dozen\b/g, '12')
    .replace(/\b(?:a|one) hundred\b/g, '100')
    .replace(/(?<!\b(?:this|that|the|which|last|latest|newest|oldest|selected) )\bone\b/g, '1')
    .replace(/\b([a-z]+ty)[ -](1|[a-z]+)\b/g, (words, tens: string, unit: string) => {
      const [high, low] = [NUMBER_WORDS.get(tens), unit === '1' ? 1 : NUMBER_WORDS.get(unit)];
      return high && low && low < 10 ? `${high + low}` : words;
    })
    .replace(/[a-z]+/g, (word) => `${NUMBER_WORDS.get(word) ?? TYPOS.get(word) ?? word}`)
    .replace(/\s+/g, ' ')
    .replace(/\bmonthly (refunds|sales)\b|\b(refunds|sales) (?:for|in|of) (?:each|every) month\b/g, '$1$2 by month')
    .trim();
}

const QUESTION =
  /^(?:\W*(?:and|so|ok|hi|hey)\b)?\W*(?:was|were|has|have|had|did|does|is|are|will|should|why|when|where|whats?|wheres|which|who|how|show|list|check|tell)\b/;
const REFUSAL = /\b(?:don'?t|do not|never|no need to|stop)\b(?! (?:want|like|need) (?:it|them))/;

/** Whether the text tells the assistant to do something, as opposed to asking about it or forbidding it. */
export const isCommand = (text: string): boolean => !QUESTION.test(text) && !REFUSAL.test(text);

/** Numbers that stand alone, so not those in a SKU. */
export const numbersIn = (text: string): number[] =>
  Array.from(text.matchAll(/(?<![\w.]|\w-)(?:\d+(?:\.\d+)?|\.\d+)(?!\d|\.\d)/g), ([digits]) => Number(digits));

const stems = (text: string) => (normalize(text).match(/[a-z]{3,}/g) ?? []).map((word) => word.replace(/s$/, ''));

/** "Can" in "Can you…" or "I can…" is no watering can. */
const AUXILIARY = /\b(?:can|will|may)(?:'t| (?:you|u|i|we|someone|somebody)\b)|\b(?:you|u|i|we) (?:can|will|may)\b/g;

/** The items that the text names by any word of their label. */
export function mentionedIn<Item>(text: string, items: Item[], labelOf: (item: Item) => string): Item[] {
  const said = new Set(stems(text.replace(AUXILIARY, '')));
  return items.filter((item) => stems(labelOf(item)).some((stem) => said.has(stem)));
}
