import type { ComponentChildren } from 'preact';

/** Controls, direction marks, fillers, unassigned characters, and every blank but the space and the line feed. */
const UNSEEN = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}]--[ \n]]`;

/** An emoji is passed over whole: the joiners inside it show as the picture that they make. */
const PIECES = new RegExp(String.raw`(?=\p{Emoji})\p{RGI_Emoji}|(${UNSEEN}+|\n)`, 'gv');

const codePointOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** Text with nothing hidden: what has no shape, or would reorder its neighbours, is shown by its code point. */
export function Exact({ text }: { text: string }) {
  const shown: ComponentChildren[] = [];
  let from = 0;
  for (const { 1: unseen, index } of text.matchAll(PIECES)) {
    if (!unseen) continue;
    shown.push(text.slice(from, index));
    if (unseen === '\n') shown.push(<span class="line-end" />, '\n');
    else shown.push(<bdi class="code-points">{Array.from(unseen, codePointOf).join(' ')}</bdi>);
    from = index + unseen.length;
  }
  return (
    <bdi class="exact">
      {shown}
      {text.slice(from)}
    </bdi>
  );
}
