import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';

export const at = (path) => resolve(import.meta.dirname, '../..', path);
export const read = (path) => readFileSync(at(path), 'utf8');
export const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

export const PAGES = readdirSync(at('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));

/** The rows whose first cell is code, as lists of cells. */
export const cellsOf = (text) => found(text, /^\| (`.*)\|$/gm).map((row) => row.split('|').map((cell) => cell.trim()));

/** Every fenced block of the manual. `place` is its page and the heading above it. */
export const SAMPLES = ['README.md', 'SECURITY.md', ...PAGES].flatMap((page) => {
  let heading;
  return [...read(page).matchAll(/^ *```(\w*)\n(.*?)^ *```|^#+ ([^\n]*)/gms)].flatMap(([, language, code, title]) => {
    heading = title ?? heading;
    return title ? [] : { page, place: `${page}: ${heading}`, language, code };
  });
});

export const samplesIn = (...languages) => SAMPLES.filter(({ language }) => languages.includes(language));

/** The code of the blocks under one heading, such as `docs/data.md: Export`. */
export function samplesAt(place) {
  const samples = SAMPLES.filter((sample) => sample.place === place);
  if (samples.length === 0) throw new Error(`The manual has no sample at "${place}".`);
  return samples.map(({ code }) => code);
}
