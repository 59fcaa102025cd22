import type { Dialect } from './schema.ts';

/** Gemini's rules for schemas hold on its own API and behind every OpenAI-compatible one. */
export const GEMINI_DIALECT: Dialect = {
  propertyName: /^[A-Za-z_]\w{0,63}$/,
  anyValue: { anyOf: ['string', 'number', 'boolean', 'object'].map((type) => ({ type })) },
  // The provider package drops most other constraints without a word, and throws on an enum of mixed types.
  keeps(keyword, value) {
    if (keyword === 'enum') return Array.isArray(value) && value.every((item) => item && typeof item === 'string');
    if (keyword === 'const') return value !== '' && typeof value === 'string';
    return keyword === 'minLength' || (keyword === 'format' && value === 'date-time');
  },
};
