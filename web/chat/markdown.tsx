import type { MarkedToken, Token, Tokens } from 'marked';
import { useMemo, useRef } from 'preact/hooks';
import { Deferred } from '../ui/deferred.tsx';
import { endsInCode, HARD_CHARS, type Segment, segmentsOf } from '../ui/segments.ts';
import { CodeView, renderTokens } from '../ui/tokens.tsx';
import { finishLine } from '../ui/unfinished.ts';
import { CodeBlock } from './code-block.tsx';
import { useChatContext } from './context.ts';
import { useCode } from './on-demand.tsx';

const LINK_DEFINITION = /^\[[^\]\n]{1,100}\]: .+/gm;

interface BlocksProps {
  source: string;
  unfinished: boolean;
  definitions: string;
  lex(source: string): Token[];
  /** It starts in the middle of a block of code. */
  startsInCode: boolean;
  /** What follows `source`, as far as a block of code that it ends in goes on. */
  restOfCode(): string;
}

const codeIn = (tokens: Token[]): Tokens.Code[] =>
  (tokens as MarkedToken[]).flatMap((token) => {
    if (token.type === 'code') return token;
    return codeIn(token.type === 'list' ? token.items : 'tokens' in token ? (token.tokens ?? []) : []);
  });

function Blocks({ source, unfinished, definitions, lex, startsInCode, restOfCode }: BlocksProps) {
  return useMemo(() => {
    const completed = unfinished ? finishLine(source) : source;
    try {
      const tokens = lex(`${definitions}\n\n${completed}`);
      const blocks = codeIn(tokens);
      function drawCode(token: Tokens.Code) {
        const index = blocks.indexOf(token);
        const whole = () => (codeIn(lex(source + restOfCode()))[index] ?? token).text;
        const language = /^[\w#+.-]{1,20}/.exec(token.lang ?? '')?.[0] ?? '';
        return (
          <CodeBlock text={token.text} language={language} whole={startsInCode && index === 0 ? undefined : whole} />
        );
      }
      return <CodeView.Provider value={drawCode}>{renderTokens(tokens)}</CodeView.Provider>;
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

function restOfCode({ text, segments }: { text: string; segments: Segment[] }, index: number): string {
  return text.slice(segments[index]?.end, segments.slice(index).find((segment) => !endsInCode(segment))?.end);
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
          startsInCode={endsInCode(segments[index - 1])}
          restOfCode={() => restOfCode(known.current, index)}
          unfinished={streaming && index === segments.length - 1}
          definitions={definitions && source.includes(']') ? definitions : ''}
        />
      ))}
    </div>
  );
}
