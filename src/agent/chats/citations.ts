import { z } from 'zod';
import type { TextPart } from '../../models/model.ts';
import { type Citation, MARKER_CHARS, refsIn, withCitations } from '../../protocol/citations.ts';
import type { Json } from '../../util/json.ts';
import type { Step, Transcript } from './transcript.ts';

/** More passages than a model's context holds. The list is stored with each save of the chat. */
const MAX_CITABLE = 300;

const citationSchema = z.object({ ref: z.string(), title: z.string(), url: z.string().nullable().default(null) });
const resultSchema = z.object({ data: z.object({ passages: z.array(citationSchema) }) });

/** Notes the passages in a result, which the model may cite for the rest of the chat. */
export function noteCitable({ memory }: Pick<Transcript, 'memory'>, result: Json): void {
  const given = resultSchema.safeParse(result).data?.data.passages ?? [];
  const others = memory.citable?.filter(({ ref }) => !given.some((passage) => passage.ref === ref));
  if (given.length > 0) memory.citable = withCitations(others, given).slice(-MAX_CITABLE);
}

/** Records the passages that a step's text has come to cite with its last `newChars`. Returns those new to its message. */
export function recordCitations(chat: Transcript, step: Step, newChars: number): Citation[] {
  const { text } = step.parts.at(-1) as TextPart;
  const isCited = (ref: string) =>
    chat.entries.some(
      (entry) =>
        entry.kind === 'step' &&
        entry.messageId === step.messageId &&
        entry.citations?.some((cited) => cited.ref === ref),
    );
  const fresh = [...new Set(refsIn(text.slice(-newChars - MARKER_CHARS)))]
    .filter((ref) => !isCited(ref))
    .flatMap((ref) => chat.memory.citable?.find((passage) => passage.ref === ref) ?? []);
  if (fresh.length > 0) step.citations = withCitations(step.citations, fresh);
  return fresh;
}
