import { posix } from 'node:path';
import { isStopWord, wordsOf } from '../search/words.ts';
import { type Connection, searchable } from './database.ts';

const QUERY_TERMS = 16;

export interface Hit {
  path: string;
  start_line: number;
  end_line: number;
  /** Where `read_code_file` finds the passage. */
  offset: number;
  text: string;
  score: number;
}

export type Queries = ReturnType<typeof queriesOf>;

export function queriesOf(database: Connection) {
  const matching = database.prepare(`
    select path, start_line, end_line, start_byte as offset, text, score
    from (select rowid, -bm25(words, 2, 1) as score from words where words match ? order by 2 desc, 1 limit ?) as hit
    join passages on passages.id = hit.rowid join files on files.id = file_id
    order by score desc, path, start_byte`);
  const textOf = database.prepare(`
    select text from files left join passages on file_id = files.id
    where path = ? and omitted is null order by start_byte`);

  /** Quoted, a term is a phrase, in which nothing counts as an operator. */
  function find(terms: string[], operator: 'AND' | 'OR', limit: number): Hit[] {
    const phrases = terms.map((term) => `"${searchable(term)}"`);
    return phrases.length > 0 ? (matching.all(phrases.join(` ${operator} `), limit) as Hit[]) : [];
  }

  return {
    /** Passages with every term, then those with any. Only if there are none are identifiers taken apart. */
    search({ query, limit }: { query: string; limit: number }): Hit[] {
      const terms = significantTerms(query.split(/[\s"\p{Cc}\p{Cs}]+/u).filter((term) => /[\p{L}\p{N}]/u.test(term)));
      const hits = find(terms, 'AND', limit);
      if (hits.length < limit && terms.length > 1) {
        const isNew = (hit: Hit) => !hits.some(({ path, offset }) => path === hit.path && offset === hit.offset);
        hits.push(...find(terms, 'OR', limit).filter(isNew));
      }
      const found = hits.length > 0 ? hits.slice(0, limit) : find(significantTerms(wordsOf(query)), 'OR', limit);
      return found.map((hit) => ({ ...hit, score: Math.round(hit.score * 100) / 100 }));
    },

    /** Never splits a character, so `offset` plus `length` of one answer is where the next begins. */
    read({ path: asked, offset, length }: { path: string; offset: number; length: number }) {
      const path = posix.normalize(asked.replaceAll('\\', '/')).replace(/^\//, '');
      // SQLite would read the path only as far as a NUL.
      if (path.includes('\0')) return undefined;
      const rows = textOf.all(path) as { text: string | null }[];
      if (rows.length === 0) return undefined;
      const bytes = Buffer.from(rows.map(({ text }) => text ?? '').join(''));
      const continues = (at: number) => (bytes[at] ?? 0) >> 6 === 0b10;
      let start = Math.min(offset, bytes.length);
      while (continues(start)) start -= 1;
      let end = Math.min(start + length, bytes.length);
      while (continues(end)) end += 1;
      const content = bytes.toString('utf8', start, end);
      return { path, content, offset: start, length: end - start, total: bytes.length, has_more: end < bytes.length };
    },
  };
}

function significantTerms(terms: string[]): string[] {
  const content = terms.filter((term) => !isStopWord(term.toLowerCase()));
  return [...new Set(content.length > 0 ? content : terms)].slice(0, QUERY_TERMS);
}
