// Tells prose and an interface's labels from credentials, where both follow a word such as "password".
import { isStopWord } from '../search/words.ts';

const TRANSLATIONS =
  /(^|\/)(locales?|i18n|l10n|lang|translations?)[/.]|(^|\/)(messages|strings|labels)([_.-][\w-]+)?\.\w+$|(^|\/)(en|de|fr|es|it|pt|nl|pl|ru|tr|ja|ko|zh)([_-]\w{2,4})?\.\w+$/i;
const PROSE_FILE = /\.(md|txt)$|(^|\/)[A-Z]+$/;
/** Letters with no capital inside, a small range such as "8-64", or a link. A credential is seldom any of these. */
const WORD =
  /^[([_“«¿¡]?(?:\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}'’、。-]*|\d{1,2}[-–]\d{1,3}|https?:\/\/[a-z./-]+)(?:\]\(.*)?[)_”».,:;?…]*$/u;
const FIELD_NOTE = /^(required|optional|string|true|false|null|none|invalid|expired|missing)\W?$/i;
const LABEL = /^(Passwor[dt]|Passphrase|Token|Secret)\W?$/;
const SIGN_OF_SENTENCE = /[.?:…]$|\P{ASCII}/u;
const NAMES_A_SECRET = /\b(password|passphrase|token|secret|key)s?\b/i;
/** The name is an ordinary word after another, as in "reset your password: ". */
const IN_SENTENCE = /\p{L} \p{L}+ ?: *["'`]?$/u;
const VARIABLE = /[A-Z]_?[A-Z]+[ \t]*[:=][ \t]*["'`]?$/;
const ASSIGNMENT = /=[ \t]*["'`]?$/;

/** `before` is the text up to the value, and `phrase` is the value with any words that follow it. */
export function isWording(path: string, before: string, phrase: string): boolean {
  const inSentence = IN_SENTENCE.test(before);
  const isQuoted = /["'`]$/.test(before);
  // The quote closed a string, as in `"Wrong password: " + tries`, and code follows.
  if (inSentence && isQuoted && /^[\s+,;).]/.test(phrase)) return true;

  const words = phrase.trim().split(/\s+/);
  const [first = ''] = words;
  if (!WORD.test(first)) return false;
  if (TRANSLATIONS.test(path) || FIELD_NOTE.test(phrase)) return true;
  if (VARIABLE.test(before) && !inSentence && (!isQuoted || words.length === 1)) return false;
  if (ASSIGNMENT.test(before) && words.length === 1) return false;

  const startsSentence = !/^\p{Ll}/u.test(first);
  if (startsSentence && (LABEL.test(phrase) || SIGN_OF_SENTENCE.test(phrase))) return true;
  if (words.length === 1) return inSentence && first.includes('/');
  const readsAsSentence = words.some((word) => isStopWord(word.toLowerCase())) || NAMES_A_SECRET.test(phrase);
  if (inSentence) return !isQuoted || startsSentence;
  const inProse = PROSE_FILE.test(path) && /: *$/.test(before);
  return inProse ? startsSentence || readsAsSentence : startsSentence && readsAsSentence;
}
