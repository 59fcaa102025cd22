/** A double holds any 15 digits exactly, so only longer numbers and huge exponents can change. */
const MAYBE_INEXACT = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

const significantDigits = (number: string) => /[1-9](?:\d*[1-9])?/.exec(number.replace(/[eE].*|\./g, ''))?.[0];

/** Whether the text is an integer that a double may round, or write with an exponent, such as a 64-bit id. */
export function isLongInteger(text: string): boolean {
  return /^-?[1-9]\d{15,}$/.test(text) && !Number.isSafeInteger(Number(text)) && !/^-?\d{15}0{1,6}$/.test(text);
}

/** Puts quotes around each number in valid JSON that parsing would round. */
export function quoteInexactNumbers(json: string): string {
  return quoteNumbers(json, (token) => significantDigits(token) !== significantDigits(String(Number(token))));
}

/**
 * Puts quotes around each long integer in valid JSON, unless it is written as a double prints. An adapter may already
 * have rounded such a one, so it must not pass for exact.
 */
export function quoteLongIntegers(json: string): string {
  return quoteNumbers(json, (token) => isLongInteger(token) && String(Number(token)) !== token);
}

function quoteNumbers(json: string, needsQuotes: (token: string) => boolean): string {
  if (!MAYBE_INEXACT.test(json)) return json;
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || !needsQuotes(token) ? token : `"${token}"`;
  });
}
