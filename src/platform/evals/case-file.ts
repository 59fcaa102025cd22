import { TurnpikeError } from '../../util/errors.ts';
import type { CaseInput } from './case.ts';

export interface CaseFile {
  filename: string;
  yaml: string;
}

/** Counts the text that goes into one case, and refuses once that is more than a file should hold. */
export class CaseSize {
  static readonly #MAX_MB = 32;
  #chars = 0;

  add(chars: number): void {
    this.#chars += chars;
    if (this.#chars <= CaseSize.#MAX_MB * 1024 * 1024) return;
    const message = `This chat has over ${CaseSize.#MAX_MB} MB, too much for a case. Name an earlier answer as message_id.`;
    throw new TurnpikeError('invalid_request', message);
  }
}

/** What people edit comes first. The long lists follow with a line of JSON for each item, which is quick to write. */
export async function caseFile(
  testCase: CaseInput & { name: string },
  remarks: readonly string[],
  suffix: string,
): Promise<CaseFile> {
  const { Document } = await import('yaml');
  const { recordings, knowledge, tools, ...head } = testCase;
  const document = new Document(head, { aliasDuplicateObjects: false });
  document.commentBefore = remarks.map((remark) => ` ${remark}`).join('\n');
  const lists = Object.entries({ recordings, knowledge, tools }).flatMap(([key, items = []]) =>
    items.length > 0 ? [`${key}:\n`, ...items.map((item) => `  - ${JSON.stringify(item)}\n`)] : [],
  );
  const words =
    testCase.name
      .toLowerCase()
      .match(/[a-z0-9]{1,20}/g)
      ?.slice(0, 6) ?? [];
  return {
    filename: `${[...words, suffix].join('-')}.yaml`,
    yaml: document.toString({ lineWidth: 120, blockQuote: 'literal' }) + lists.join(''),
  };
}
