import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson } from '../../util/json.ts';
import { TemplateParser } from './template-parser.ts';

const ENVELOPES = [
  (text) => `{"id":"a","choices":[{"delta":{"content":${text}},"finish_reason":null}]}`,
  (text) => `{"id":"b","choices":[{"delta":{"content":${text}},"finish_reason":null}]}`,
  (text) => `{"id":"a","choices":[{"delta":{"content":${text}},"finish_reason":"stop"}]}`,
  (text) => `{"choices": [{"delta": {"content": null, "reasoning_content": ${text}}}]}`,
  (text) => `{"content":${text},"choices":[{"delta":{"content":"x"}}]}`,
  (text) => `{"content":${text},"choices":[{"delta":{"content":"\\u0000"}}]}`,
  (text) => `{"choices":[{"delta":{"content":${text},"content":"x"}}]}`,
  (text) => `{"choices":[{"delta":{"a\\"content":${text},"content":"x"}}]}`,
  (text) => `{"choices":[{"delta":{}},{"delta":{"content":${text}}}]}`,
  (text) => `{"choices":[{"delta":{"reasoning":${text},"reasoning_details":[{"text":${text}}]}}]}`,
  (text) => `{"choices":[{"delta":{"content":${text}}}],"obfuscation":"${'aZ9'.slice(0, text.length % 4)}"}`,
  (text) => `{"choices":[{"delta":{"content":"x"}}],"obfuscation":${text}}`,
  (text) => `{"choices":[{"delta":{"content":"x"}}],"error":${text}}`,
];
const unpadded = (chunk) => chunk && { ...chunk, obfuscation: undefined };
const texts = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 4 }).map((text) => JSON.stringify(text)),
  fc.constantFrom('"x"', '"\\u0000"', '"\\""', '"\\"', '"a","refusal":"b"', '"\n"', '"', '', 'null', '["a"]', ' "a" '),
);

it('reads any run of chunks as JSON.parse does', () => {
  const runs = fc.array(fc.tuple(fc.constantFrom(...ENVELOPES), fc.array(texts, { maxLength: 6 })), { maxLength: 4 });
  const property = fc.property(runs, (stream) => {
    const parser = new TemplateParser();
    for (const data of stream.flatMap(([wrap, run]) => run.map(wrap))) {
      expect(unpadded(parser.parse(data))).toEqual(unpadded(parseJson(data)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2_000 });
});

it.each([0, 10])('parses template %i once for all the chunks that share it', (kind) => {
  const parser = new TemplateParser();
  const chunks = ['"One"', '" two"', '" thr\\u00e9e\\n"', '"’"'].map((text) => parser.parse(ENVELOPES[kind](text)));
  expect(new Set(chunks.slice(1)).size).toBe(1);
});
