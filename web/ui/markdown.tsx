import { Lexer } from 'marked';
import { useMemo, useRef } from 'preact/hooks';
import { Deferred } from './deferred.tsx';
import { HARD_CHARS, type Segment, segmentsOf } from './segments.ts';
import { renderTokens } from './tokens.tsx';
import { finishLine } from './unfinished.ts';

const LINK_DEFINITION = /^\[[^\]\n]{1,100}\]: .+/gm;

interface BlocksProps {
  source: string;
  unfinished: boolean;
  definitions: string;
}

function Blocks({ source, unfinished, definitions }: BlocksProps) {
  return useMemo(() => {
    const completed = unfinished ? finishLine(source) : source;
    try {
      return renderTokens(Lexer.lex(`${definitions}\n\n${completed}`, { gfm: true, breaks: true }));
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
  const known = useRef({ text: '', segments: [] as Segment[] });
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
          unfinished={streaming && index === segments.length - 1}
          definitions={definitions && source.includes(']') ? definitions : ''}
        />
      ))}
    </div>
  );
}
