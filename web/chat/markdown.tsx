import type { Token } from 'marked';
import { useMemo, useRef } from 'preact/hooks';
import { Deferred } from '../ui/deferred.tsx';
import { HARD_CHARS, type Segment, segmentsOf } from '../ui/segments.ts';
import { renderTokens } from '../ui/tokens.tsx';
import { finishLine } from '../ui/unfinished.ts';
import { useChatContext } from './context.ts';
import { useCode } from './on-demand.tsx';

const LINK_DEFINITION = /^\[[^\]\n]{1,100}\]: .+/gm;

interface BlocksProps {
  source: string;
  unfinished: boolean;
  definitions: string;
  lex(source: string): Token[];
}

function Blocks({ source, unfinished, definitions, lex }: BlocksProps) {
  return useMemo(() => {
    const completed = unfinished ? finishLine(source) : source;
    try {
      return renderTokens(lex(`${definitions}\n\n${completed}`));
    } catch {
      // The lexer overflows the stack on very deeply nested quotes or lists.
      return <p class="exact">{source}</p>;
    }
  }, [source, unfinished, definitions]);
}

function Piece(props: BlocksProps) {
  const { source, unfinished, definitions } = props;
  return useMemo(
    () => (
      <div>
        <Deferred chars={source.length}>
          <Blocks {...props} />
        </Deferred>
      </div>
    ),
    [source, unfinished, definitions],
  );
}

/** Untrusted Markdown. While `streaming`, marks that are still open are closed, and only the end is parsed again. */
export function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }) {
  const { code } = useCode(useChatContext().loaders.markdown);
  const known = useRef({ text: '', segments: [] as Segment[] });
  // The parser is fetched when the panel opens. Without it, an answer can still be read as it was written.
  if (!code) return <p class="exact late">{text}</p>;
  const segments = segmentsOf(text, text.startsWith(known.current.text) ? known.current.segments : []);
  known.current = { text, segments };
  // A link may be defined in another segment than the one that uses it.
  const defined = streaming || segments.length < 2 ? '' : (text.match(LINK_DEFINITION)?.join('\n') ?? '');
  const definitions = defined.length < HARD_CHARS ? defined : '';
  return (
    <div class="markdown">
      {segments.map(({ source }, index) => (
        <Piece
          key={index}
          source={source}
          lex={code.lex}
          unfinished={streaming && index === segments.length - 1}
          definitions={definitions && source.includes(']') ? definitions : ''}
        />
      ))}
    </div>
  );
}
