/** Code spans and escapes are matched only to be passed over. */
const MARKS = /\\.|`[^`]*`?|\*\*|~~/g;

/** Closes what the last line of a streamed text leaves open, so that its marks do not flash on screen. */
export function finishLine(source: string): string {
  const start = source.lastIndexOf('\n') + 1;
  const inFence = (source.match(/^ *(```|~~~)/gm)?.length ?? 0) % 2 === 1;
  if (inFence || /^ *(```|~~~)/.test(source.slice(start))) return source;
  const line = source.slice(start).replace(/!?\[([^[\]]*)\]\([^()]*$/, '$1');
  let open: string[] = [];
  for (const [mark] of line.matchAll(MARKS)) {
    if (mark === '**' || mark === '~~')
      open = open.includes(mark) ? open.filter((one) => one !== mark) : [mark, ...open];
    else if (/^`[^`]+$/.test(mark)) open = ['`', ...open];
  }
  if (open.length === 0) return source.slice(0, start) + line;
  const last = open[0] ?? '';
  const body = line.trimEnd();
  // A mark that nothing follows yet is left out, and so is half of a closing one.
  const closed = body.endsWith(last) ? body.slice(0, -last.length).trimEnd() : body.replace(/[*~]$/, '') + last;
  return source.slice(0, start) + closed + open.slice(1).join('');
}
