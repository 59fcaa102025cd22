import { z } from 'zod';

export const grantSchema = z.object({
  id: z.string(),
  scope: z.enum(['chat', 'visitor', 'installation']),
  tool: z.string(),
  title: z.string(),
  source: z.object({ kind: z.string(), name: z.string() }),
  chat_id: z.string().optional(),
  given_by: z.string(),
  created_at: z.iso.datetime(),
});

export type Grant = z.output<typeof grantSchema>;
