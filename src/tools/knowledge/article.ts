import { z } from 'zod';
import { sha256 } from '../../util/json.ts';
import { httpUrlSchema, identifier, lineSchema } from '../../util/validation.ts';

/** The tenant id of the articles that every tenant can search. No real tenant has it. */
export const EVERY_TENANT = '';

export const ARTICLE_CHARS = 1_000_000;
export const TITLE_CHARS = 200;

export const articleIdSchema = identifier(512);

export const newArticleSchema = z.strictObject({
  title: lineSchema(TITLE_CHARS),
  url: httpUrlSchema.nullish().describe('Where people read it. Citations link here, and to its headings.'),
  text: z
    .string()
    .trim()
    .min(1)
    .max(ARTICLE_CHARS)
    .refine((text) => !/[\0\p{Cs}]/u.test(text), 'must be valid Unicode without NUL')
    .describe('Markdown.'),
});

export const articleSummarySchema = z.object({
  id: z.string(),
  title: z.string(),
  url: z.string().nullable(),
  digest: z.string().describe('Changes with the title, the URL or the text.'),
  passages: z.int(),
  updated_at: z.string(),
});

export const articleSchema = articleSummarySchema.extend({ text: z.string() });

export const searchRequestSchema = z.object({
  query: z.string().describe('The question, or a few keywords for it.'),
  limit: z.int().optional().describe('How many passages to return, from 1 to 10. The default is 5.'),
});

export const passageSchema = z.object({
  ref: z.string(),
  title: z.string(),
  url: z.string().nullable(),
  text: z.string(),
});

export const searchResultSchema = z.object({
  passages: z.array(passageSchema),
  backend: z.enum(['keyword', 'hybrid']),
});

export type NewArticle = z.output<typeof newArticleSchema>;
export type ArticleSummary = z.output<typeof articleSummarySchema>;
export type Article = z.output<typeof articleSchema>;
export type SearchRequest = z.output<typeof searchRequestSchema>;
export type Passage = z.output<typeof passageSchema>;
export type SearchResult = z.output<typeof searchResultSchema>;

export const digestOf = ({ title, url, text }: NewArticle): string =>
  sha256(JSON.stringify([title, url ?? null, text]));
