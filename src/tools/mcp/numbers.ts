/** A double holds any 15 digits exactly, so only longer numbers and huge exponents can change. */
const MAYBE_INEXACT = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

const significantDigits = (number: string) => /[1-9](?:\d*[1-9])?/.exec(number.replace(/[eE].*|\./g, ''))?.[0];

/** Puts quotes around each number in valid JSON that parsing would round, such as a 64-bit id. */
export function quoteInexactNumbers(json: string): string {
  if (!MAYBE_INEXACT.test(json)) return json;
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    if (inString || token === '"') return token;
    return significantDigits(token) === significantDigits(String(Number(token))) ? token : `"${token}"`;
  });
}
