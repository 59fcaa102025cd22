const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}`;
/** A letter of a script that puts no spaces between words. */
const UNSPACED_LETTER = String.raw`(?!\p{P})[${UNSPACED}]`;
const UNSPACED_LETTERS = new RegExp(UNSPACED_LETTER, 'gu');
const RUNS = new RegExp(String.raw`((?:${UNSPACED_LETTER})+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
const CAMEL_HUMPS = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s(?!\p{Ll}))\p{Ll})/gu;

/** Common English words that say little about a text's subject. */
const FUNCTION_WORDS = new Set(
  `a about above after again against all along also am an and any are as at be because been before being below between
  both but by can could d did do does doing don down during each either etc ever every few for from further had has have
  having he her here hers him his how however i if in including into is it its itself just ll m may me might more most
  much must my myself no nor not of off on once only onto or other our ours out over own per re s same shall she should
  so some such t than that the their theirs them then there these they this those though through to too under until up
  upon us ve very via was we well were what when where whether which while who whom whose why will with within without
  would yet you your yours`.split(/\s+/),
);

export const isStopWord = (word: string): boolean => FUNCTION_WORDS.has(word);

/** Splits camel case: "getHTTPStatus" becomes "get HTTP Status". */
export const splitCamelCase = (text: string): string => text.replace(CAMEL_HUMPS, ' ');

/** Sets each letter of an unspaced script apart, for a tokenizer that knows only spaces and punctuation. */
export const separateUnspacedLetters = (text: string): string => text.replace(UNSPACED_LETTERS, ' $& ');

/** The words of prose or of identifiers, in lower case and without accents. */
export function wordsOf(text: string): string[] {
  const unaccented = text.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
  const words: string[] = [];
  for (const [run, unspaced] of splitCamelCase(unaccented.normalize('NFC')).toLowerCase().matchAll(RUNS)) {
    if (unspaced) words.push(...charactersAndPairs(run));
    else words.push(run);
  }
  return words;
}

/** Character pairs serve as words in scripts without spaces. A single Han character is often a word too. */
function charactersAndPairs(run: string): string[] {
  const characters = [...run];
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  return [...pairs, ...characters.filter((character) => pairs.length === 0 || /\p{sc=Han}/u.test(character))];
}
