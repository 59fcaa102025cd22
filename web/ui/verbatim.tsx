import type { ComponentChildren } from 'preact';

/** Controls, direction marks, fillers, unassigned characters, and every blank but the space and the line feed. */
const INVISIBLE = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}]--[ \n]]`;

/** Emoji are matched first and skipped, because the joiners inside one are part of a visible picture. */
const PIECES = new RegExp(String.raw`(?=\p{Emoji})\p{RGI_Emoji}|(${INVISIBLE}+|\n)`, 'gv');

const codePointOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** Text with nothing hidden: invisible characters, and those that reorder text, are shown as code points. */
export function Verbatim({ text }: { text: string }) {
  const shown: ComponentChildren[] = [];
  let from = 0;
  for (const { 1: invisible, index } of text.matchAll(PIECES)) {
    if (!invisible) continue;
    shown.push(text.slice(from, index));
    if (invisible === '\n') shown.push(<span class="line-end" />, '\n');
    else shown.push(<bdi class="code-points">{Array.from(invisible, codePointOf).join(' ')}</bdi>);
    from = index + invisible.length;
  }
  return (
    <bdi class="exact">
      {shown}
      {text.slice(from)}
    </bdi>
  );
}
