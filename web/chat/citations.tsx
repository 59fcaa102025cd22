import { type Citation, numberCitations, withoutOpenMarker } from '../../src/protocol/citations.ts';
import { Link } from '../ui/link.tsx';
import { useChatContext } from './context.ts';

/** An answer's Markdown, with each citation as a numbered link. */
export function withCitationLinks(
  text: string,
  citations: readonly Citation[] | undefined,
  streaming: boolean,
): string {
  return numberCitations(streaming ? withoutOpenMarker(text) : text, citations, (number, { url }) =>
    // The joiner keeps the link on its word's line, and an exclamation mark before it from making it an image.
    url ? `\u2060[\\[${number}\\]](<${url.replace(/[<>\\|]/g, encodeURIComponent)}>)` : `\\[${number}\\]`,
  );
}

export function Citations({ citations }: { citations: readonly Citation[] }) {
  const { t } = useChatContext();
  return (
    <ol class="citations" aria-label={t('sources')}>
      {citations.map(({ ref, title, url }) => (
        <li key={ref}>
          <bdi>{url ? <Link href={url}>{title}</Link> : title}</bdi>
        </li>
      ))}
    </ol>
  );
}
