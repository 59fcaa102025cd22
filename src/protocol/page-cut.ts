import { cut } from '../util/text.ts';

const NOTE = /\n\[Cut from (\d{1,10}) characters\.\]$/;

/** What an app's page answers is cut in the browser, so that no app can make a visitor's request too large. */
export function cutPageText(text: string, maxChars: number): string {
  const note = `\n[Cut from ${text.length} characters.]`;
  return text.length > maxChars ? cut(text, Math.max(0, maxChars - note.length)) + note : text;
}

export const lengthBeforeCut = (text: string): number => Number(NOTE.exec(text)?.[1] ?? text.length);
