import { SugarHigh, tokenize } from 'sugar-high/core';
import { lang, languages } from 'sugar-high/lang';

/** The code in pieces, each after its type, such as `keyword`. Undefined for a language that is not known. */
export function piecesOf(code: string, language: string): [type: string | undefined, text: string][] | undefined {
  const id = lang(language);
  if (!id || id === 'plaintext') return undefined;
  const config = languages.find((known) => known.id === id)?.config;
  const pieces = tokenize(code, config);
  // What is shown must be what Copy gives, whatever the tokenizer makes of broken code.
  if (pieces.map(([, text]) => text).join('') !== code) return undefined;
  return pieces.map(([type, text]) => [SugarHigh.TokenTypes[type], text]);
}
