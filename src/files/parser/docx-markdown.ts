import type { ListPosition, Numbering } from './docx-numbering.ts';

/** A node of mammoth's document tree, in which tracked changes are already accepted. */
interface Node {
  type: string;
  children?: Node[];
  value?: string;
  styleName?: string | null;
  numbering?: ListPosition | null;
  href?: string;
  checked?: boolean;
  isStrikethrough?: boolean;
  verticalAlignment?: string;
  colSpan?: number;
  rowSpan?: number;
  commentId?: string;
}

export interface Tree extends Node {
  notes: { resolve(reference: Node): { body: Node[] } | null };
  comments: { commentId: string; authorName?: string; body: Node[] }[];
}

/** Word's limit on columns. It also bounds the column span that a file claims. */
const MAX_COLUMNS = 63;

/** Mammoth's plain text drops notes and runs a table's cells together, so its tree is written out as Markdown here. */
export function markdownOf(tree: Tree, lists?: Numbering): string {
  const notes: Node[][] = [];
  const all = (nodes: Node[] = []): string => nodes.map(write).join('');
  const oneLine = (nodes?: Node[]) => all(nodes).trim().split(/\n+/).join(' / ');

  /** Keeps superscripts and subscripts as tags, or 10² would read as 102. */
  function run({ children, isStrikethrough, verticalAlignment }: Node): string {
    const text = all(children);
    const isText = children?.some(({ value }) => value?.trim());
    const tag = isText && /^su[pb]/.exec(verticalAlignment ?? '')?.[0];
    const placed = tag ? `<${tag}>${text}</${tag}>` : text;
    return isStrikethrough ? `~~${placed}~~` : placed;
  }

  function paragraph({ children, numbering, styleName }: Node): string {
    // An empty paragraph takes a number too.
    const label = numbering && lists?.next(numbering);
    const content = all(children);
    if (!content.trim()) return '';
    const text = label ? `${label} ${content}` : content;
    const heading = Number(/^heading (\d)$/i.exec(styleName ?? '')?.[1] ?? 0);
    if (heading || !label) return `\n${heading ? `${'#'.repeat(heading)} ` : ''}${text}\n\n`;
    return `${'   '.repeat(Number(numbering.level))}${text}\n`;
  }

  /** A merged cell is padded with empty cells, so that every value stays in its column. */
  function table(rows: Node[] = []): string {
    const takenUntilRow: number[] = [];
    const lines = rows.map(({ children = [] }, row) => {
      const cells: string[] = [];
      for (const { children: content, colSpan = 1, rowSpan = 1 } of children) {
        while ((takenUntilRow[cells.length] ?? 0) > row) cells.push('');
        for (let span = 0; span < Math.min(colSpan, MAX_COLUMNS); span++) {
          takenUntilRow[cells.length] = row + rowSpan;
          cells.push(span > 0 ? '' : oneLine(content).replaceAll('|', '\\|'));
        }
      }
      return `| ${cells.join(' | ')} |\n`;
    });
    return `\n${lines.join('')}\n`;
  }

  function write(node: Node): string {
    switch (node.type) {
      case 'text':
        return node.value ?? '';
      case 'tab':
        return '\t';
      case 'break':
        return '\n';
      case 'run':
        return run(node);
      case 'checkbox':
        return node.checked ? '[x]' : '[ ]';
      case 'image':
        return '[picture]';
      case 'hyperlink':
        return node.href ? `[${all(node.children)}](${node.href})` : all(node.children);
      case 'noteReference':
        return `[^${notes.push(tree.notes.resolve(node)?.body ?? [])}]`;
      case 'commentReference': {
        const comment = tree.comments.find(({ commentId }) => commentId === node.commentId);
        const by = { type: 'text', value: `Comment by ${comment?.authorName ?? 'someone'}:` };
        return `[^${notes.push([by, ...(comment?.body ?? [])])}]`;
      }
      case 'paragraph':
        return paragraph(node);
      case 'table':
        return table(node.children);
      default:
        return all(node.children);
    }
  }

  const body = all(tree.children);
  const footer = notes.map((note, index) => `[^${index + 1}]: ${oneLine(note)}`).join('\n');
  return `${body}\n${footer}`.replace(/\n{3,}/g, '\n\n').trim();
}
