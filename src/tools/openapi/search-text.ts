import { wordsOf } from '../search/words.ts';
import type { Tool } from '../source.ts';
import { membersOf } from './document.ts';
import { shortProse } from './prose.ts';

const SEARCH_CHARS = 160;

/** A document picks one verb for each kind of operation, and whoever searches may pick another. */
const SYNONYMS: [said: RegExp, verbs: string[]][] = [
  [/\b(create|add)s?\b/, ['create', 'add']],
  [/\b(edit|update|change)s?\b/, ['edit', 'update', 'change']],
  [/\b(delete|remove)s?\b/, ['delete', 'remove']],
  [/\bsearch(es)?\b/, ['search', 'find', 'list']],
];
/** REST has no operation for these verbs. They are done by editing a field. */
const VERBS_BY_FIELD = { state: ['close', 'reopen'], status: ['close', 'reopen'], name: ['rename'] };

/**
 * What search reads of an operation: the start of its description, and other verbs for what it does.
 * The rest of the description is mostly about permissions and limits, and then the reply's shape.
 */
export function searchTextOf({ originalName, title, description, inputSchema }: Tool): string {
  const words = wordsOf(`${originalName} ${title}`);
  const verbs = SYNONYMS.flatMap(([said, others]) => (said.test(words.join(' ')) ? others : []));
  if (verbs.includes('edit')) {
    const fields = membersOf(membersOf(membersOf(inputSchema.properties).body).properties);
    for (const [field, more] of Object.entries(VERBS_BY_FIELD)) if (field in fields) verbs.push(...more);
  }
  const start = shortProse(description.split('\nReturns {', 1)[0], SEARCH_CHARS);
  return [start, ...new Set(verbs.filter((verb) => !words.includes(verb)))].join(' ');
}
