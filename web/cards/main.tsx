import { mountable } from '../chat/mountable.tsx';
import rows from '../ui/rows.css?inline';
import batch from './batch.css?inline';
import { BatchCard } from './batch.tsx';
import question from './question.css?inline';
import { QuestionCard } from './question.tsx';
import { ENGLISH } from './strings.ts';

const view = mountable(ENGLISH, rows, batch, question);

export const views = {
  batch: view(BatchCard),
  question: view(QuestionCard),
};
