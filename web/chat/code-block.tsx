import { useMemo } from 'preact/hooks';
import { CodeBox } from '../ui/tokens.tsx';
import { useChatContext } from './context.ts';
import { Copy } from './copy.tsx';
import { useCode } from './on-demand.tsx';

const COLORED = ['keyword', 'string', 'class', 'property', 'entity', 'comment'];

interface CodeBlockProps {
  text: string;
  language: string;
  /** Gives the whole of a block that is drawn in several parts. Absent from each part but the first. */
  whole?(): string;
}

export function CodeBlock({ text, language, whole }: CodeBlockProps) {
  const { code } = useCode(useChatContext().loaders.highlight, language !== '');
  const colored = useMemo(
    () =>
      code?.piecesOf(text, language)?.map(([type = '', piece], index) =>
        COLORED.includes(type) ? (
          <span key={index} class={`code-${type}`}>
            {piece}
          </span>
        ) : (
          piece
        ),
      ),
    [code, text, language],
  );
  return (
    <div class="code">
      {whole && (
        <div class="code-bar muted">
          <span>{language}</span>
          <Copy label="copyCode" text={whole} />
        </div>
      )}
      <CodeBox>{colored ?? text}</CodeBox>
    </div>
  );
}
