/** A passage of knowledge that an answer cites as `[^ref]`. Its title is untrusted text. */
export interface Citation {
  ref: string;
  title: string;
  /** An http or https URL, or null if the article has none. */
  url: string | null;
}

/** One ref, or several as models also write them: `[^a, ^b]`. Refs have a form that no code or footnote has by chance. */
const MARKER = /\[\^k[\da-f]{7}(?:[,;] ?\^?k[\da-f]{7}){0,9}\]/g;
export const MARKER_CHARS = 120;
/** The start of a marker, at the end of a text that is still arriving. */
const OPEN_MARKER = /\[(?:\^(?:k[\da-fk^,; ]{0,110})?)?$/;

const refsOf = (marker: string): string[] => marker.match(/k\w+/g) ?? [];

export const refsIn = (text: string): string[] => (text.match(MARKER) ?? []).flatMap(refsOf);

export const withoutOpenMarker = (text: string): string => text.replace(OPEN_MARKER, '');

/** Replaces each ref with its number among `citations`, written by `write`. A ref that is not among them is left out. */
export function numberCitations(
  text: string,
  citations: readonly Citation[] = [],
  write = (number: number, _citation: Citation) => `[${number}]`,
): string {
  const numbered = (ref: string) => {
    const index = citations.findIndex((citation) => citation.ref === ref);
    return index < 0 ? '' : write(index + 1, citations[index] as Citation);
  };
  return text.replace(MARKER, (marker) => refsOf(marker).map(numbered).join(''));
}

/** Adds citations to a list, each once. */
export function withCitations(known: readonly Citation[] = [], more: readonly Citation[] = []): Citation[] {
  return [...new Map([...known, ...more].map(({ ref, title, url }) => [ref, { ref, title, url }])).values()];
}
