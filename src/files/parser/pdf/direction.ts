// A PDF holds where each letter is drawn, and not the order in which right-to-left text is read.

const RTL_LETTER = /(?=\p{L})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const MIRRORED: Record<string, string> = { '(': ')', ')': '(', '[': ']', ']': '[' };

/** Right-to-left letter, other Letter, Number, Separator within a number, Unit beside one, or anything else. */
function classOf(cluster: string): string {
  if (RTL_LETTER.test(cluster)) return 'R';
  if (/\p{L}/u.test(cluster)) return 'L';
  if (/\p{N}/u.test(cluster)) return 'N';
  if (/[%\p{Sc}]/u.test(cluster)) return 'U';
  return /[.,:/\u066b\u066c-]/.test(cluster) ? 'S' : ' ';
}

export function isRightToLeft(clusters: string[]): boolean {
  const classes = clusters.map(classOf);
  return classes.filter((kind) => kind === 'R').length > classes.filter((kind) => kind === 'L').length;
}

/** Reverses text, except for the numbers and left-to-right words in it. */
function reversed(clusters: string[], classes: string): string {
  const pieces = [...classes.matchAll(/L(?:[^R]*[LN])?|(?:(?<![RLN])S)?U?N(?:S?N)*U?|./g)];
  const texts = pieces.map(({ index, 0: { length } }) => clusters.slice(index, index + length).join(''));
  const text = texts.reverse().join('');
  // Some programs record a bracket as it looks, and others as it was typed.
  return /^[^([]*[)\]].*[([]/.test(text) ? text.replace(/[()[\]]/g, (bracket) => MIRRORED[bracket] as string) : text;
}

/** `clusters` are the letters of one line, from the left. */
export function inReadingOrder(clusters: string[]): string {
  const drawn = clusters.join('');
  if (!RTL_LETTER.test(drawn)) return drawn;
  const classes = clusters.map(classOf).join('');
  if (isRightToLeft(clusters)) return reversed(clusters, classes);
  const pieces = [...classes.matchAll(/R(?:[^L]*R)?|[^R]+/g)].map(({ index, 0: piece }) => {
    const part = clusters.slice(index, index + piece.length);
    return piece.startsWith('R') ? reversed(part, piece) : part.join('');
  });
  return pieces.join('');
}
