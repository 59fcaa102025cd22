import { countTokens } from 'gpt-tokenizer';

const [CACHED, OUTPUT] = [0.1, 5];
export const CONTEXT_TOKENS = 400_000;

const counts = new Map();
function tokensOf(blocks) {
  for (const block of blocks) if (!counts.has(block)) counts.set(block, countTokens(block));
  return blocks.reduce((sum, block) => sum + counts.get(block), 0);
}

function sharedStart(blocks, earlier) {
  const end = blocks.findIndex((block, index) => block !== earlier[index]);
  return end === -1 ? blocks : blocks.slice(0, end);
}

/** One chat's bill. A prompt is a list of texts: each tool, then the instructions, then each message, call and result. */
export class Bill {
  tokens = 0;
  /** What it would be if each prompt began with the whole of the last. */
  tokensIfOnlyGrown = 0;
  prompts = [];

  add(prompt, output) {
    const size = tokensOf(prompt);
    if (size > CONTEXT_TOKENS) throw new Error(`A prompt of ${size} tokens does not fit the context.`);
    const cost = (cached) => cached * CACHED + size - cached + tokensOf(output) * OUTPUT;
    this.tokens += cost(Math.max(0, ...this.prompts.map((earlier) => tokensOf(sharedStart(prompt, earlier)))));
    this.tokensIfOnlyGrown += cost(Math.min(size, tokensOf(this.prompts.at(-1) ?? [])));
    this.prompts.push(prompt);
  }
}
