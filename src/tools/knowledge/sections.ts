import { oneLine } from '../../util/text.ts';

const HEADING_CHARS = 200;
/** A longer line is not read as a heading, which bounds the work of the patterns below. */
const HEADING_LINE_CHARS = 1_000;

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
const HASHED = /^ {0,3}(#{1,6})[ \t]+(\S.*)$/;
const UNDERLINE = /^ {0,3}(=+|--+)[ \t]*$/;
const OWN_ANCHOR = /\{:? ?#([^\s}]+) ?\}$/;

interface Heading {
  level: number;
  text: string;
  anchor: string;
}

interface Section {
  /** Its own heading comes last, after those that it stands under. Empty for the text before any heading. */
  headings: Heading[];
  text: string;
}

function plainText(markdown: string): string {
  return markdown
    .replace(/!?\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/<\/?(?:a|span|code|em|strong|b|i|img)\b[^<>]*>|[*`]|\\(?=\p{P})/gu, '')
    .replaceAll('&amp;', '&');
}

/** The anchor that GitHub and most site generators give a heading. */
const slugOf = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');

/** The heading that starts at a line, and whether it takes the next line too. */
function headingAt(
  lines: readonly string[],
  at: number,
): { level: number; source: string; underlined?: true } | undefined {
  const line = lines[at] as string;
  if (line.length > HEADING_LINE_CHARS) return undefined;
  const [, hashes, source] = HASHED.exec(line.trimEnd()) ?? [];
  if (hashes && source) return { level: hashes.length, source: source.replace(/[ \t]#+$/, '') };
  const underline = /^[\p{L}\p{N}]/u.test(line) && !lines[at - 1]?.trim() && UNDERLINE.exec(lines[at + 1] ?? '');
  return underline ? { level: underline[0].includes('=') ? 1 : 2, source: line, underlined: true } : undefined;
}

/** Splits Markdown at its headings, but not at what looks like one in a block of code. */
export function* sectionsOf(markdown: string): Generator<Section> {
  const lines = markdown.split(/\r\n?|\n/);
  const timesUsed = new Map<string, number>();
  let headings: Heading[] = [];
  let start = 0;
  let fence: string | undefined;
  for (let at = 0; at < lines.length; at++) {
    const marks = FENCE.exec((lines[at] as string).slice(0, HEADING_LINE_CHARS))?.[1];
    if (marks && (!fence || marks.startsWith(fence))) fence = fence ? undefined : marks;
    const found = fence ? undefined : headingAt(lines, at);
    if (!found) continue;
    yield { headings, text: lines.slice(start, at).join('\n').trim() };

    const source = found.source.trim();
    const text = oneLine(plainText(source.replace(OWN_ANCHOR, '')), HEADING_CHARS);
    const slug = slugOf(text);
    const repeats = timesUsed.get(slug) ?? 0;
    timesUsed.set(slug, repeats + 1);
    const anchor = OWN_ANCHOR.exec(source)?.[1] ?? (repeats > 0 ? `${slug}-${repeats}` : slug);
    headings = [...headings.filter(({ level }) => level < found.level), { level: found.level, text, anchor }];
    if (found.underlined) at += 1;
    start = at + 1;
  }
  yield { headings, text: lines.slice(start).join('\n').trim() };
}
