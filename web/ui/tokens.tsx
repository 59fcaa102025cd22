import type { MarkedToken, Token, Tokens } from 'marked';
import { type ComponentChildren, createContext, h } from 'preact';
import { Link } from './link.tsx';
import { askForRoom } from './room.ts';

/** marked decodes numeric character references but not named ones. These are the names that models write. */
const NAMED = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0', ndash: '–', mdash: '—', rarr: '→' };
const REFERENCE = new RegExp(`&(${Object.keys(NAMED).join('|')});`, 'g');

const decode = (text: string) => text.replace(REFERENCE, (_whole, name: keyof typeof NAMED) => NAMED[name]);

/** Deeper marks are shown as written. Thousands of levels would overflow the stack. */
const MAX_DEPTH = 24;

export const CodeBox = ({ children }: { children: ComponentChildren }) => (
  <pre class="wide" dir="ltr" tabIndex={0}>
    <code>{children}</code>
  </pre>
);

/** How a block of code is drawn. */
export const CodeView = createContext((token: Tokens.Code): ComponentChildren => <CodeBox>{token.text}</CodeBox>);

type RenderTokens = (tokens: readonly Token[]) => ComponentChildren[];

/** Renders marked's tokens as elements. No HTML is ever parsed, so what a model wrote cannot become markup. */
export const renderTokens = (tokens: readonly Token[], depth = 0): ComponentChildren[] =>
  (tokens as MarkedToken[]).map((token) =>
    depth < MAX_DEPTH ? renderToken(token, (inner) => renderTokens(inner, depth + 1)) : token.raw,
  );

function renderToken(token: MarkedToken, renderInner: RenderTokens): ComponentChildren {
  switch (token.type) {
    case 'paragraph':
      return <p dir="auto">{renderInner(token.tokens)}</p>;
    case 'heading':
      // One level, under the panel's own heading, because models skip levels as they please.
      return <h3 class={token.depth < 3 ? 'major' : undefined}>{renderInner(token.tokens)}</h3>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, renderInner(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'list': {
      const items = token.items.map((item) => h('li', null, renderInner(item.tokens)));
      return token.ordered ? h('ol', { dir: 'auto', start: Number(token.start) }, items) : <ul dir="auto">{items}</ul>;
    }
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return renderTable(token, renderInner);
    case 'code':
      return <CodeView.Consumer>{(draw) => draw(token)}</CodeView.Consumer>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'link':
      return <Link href={decode(token.href)}>{token.text ? renderInner(token.tokens) : token.href}</Link>;
    case 'image':
      // An image is shown as a link. Loading it would send a third party whatever the model put in its URL.
      return <Link href={decode(token.href)}>{token.text || token.href}</Link>;
    case 'html':
      if (/^<br ?\/?>$/i.test(token.text)) return <br />;
      return token.block ? <p>{token.text}</p> : token.text;
    case 'text':
      return token.tokens ? renderInner(token.tokens) : decode(token.text);
    case 'escape':
      return token.text;
    default:
      return null;
  }
}

function renderTable({ header, rows }: Tokens.Table, renderInner: RenderTokens): ComponentChildren {
  const renderRow = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map((cell) =>
        h(cell.header && cell.text ? 'th' : 'td', { 'data-align': cell.align }, renderInner(cell.tokens)),
      )}
    </tr>
  );
  return (
    <div class="wide" tabIndex={0} ref={(box) => askForRoom(box)}>
      <table>
        <thead>{renderRow(header)}</thead>
        <tbody>{rows.map(renderRow)}</tbody>
      </table>
    </div>
  );
}
