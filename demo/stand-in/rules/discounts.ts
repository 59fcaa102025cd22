import { call, type Rule } from '../rule.ts';

export const createDiscount: Rule = {
  example: 'Create a 15% discount code SPRING15',
  when: [/\b(?:discount|coupon|promo|voucher)\b/, /\b(?:create|make|add|new|generate|set up|need|want)\b/],
  writes: true,
  *answer({ text }) {
    const percent = /(?<![\w.])(\d+) ?(?:%|per ?cent)/.exec(text)?.[1];
    if (!percent) return 'How many percent off? For example: “Create a 15% discount code”.';
    const named = /.*\b(?:code|called|named) ["“']?(?!(?:for|with|that|worth|giving|please)\b)([a-z][a-z\d]{2,})/.exec(
      text,
    );
    const code = (named?.[1] ?? `save${percent}`).toUpperCase();
    yield* call({ tool: 'create_discount', input: { code, percent: Number(percent) }, to: `create the code ${code}` });
    return `The code **${code}** now takes ${percent}% off.`;
  },
};
