import { z } from 'zod';
import type { ToolDefinition } from '../../tools/functions/source.ts';
import { explainSetting } from '../../util/spelling.ts';

/** Read as a JSON Schema, a validator would look like a tool that takes no arguments. */
function isValidator(value: unknown): boolean {
  const object = Object(value);
  return typeof object.safeParse === 'function' || ('~standard' in object && !('$schema' in object));
}

function problemWith(schema: unknown): string | undefined {
  if (!(schema instanceof z.ZodType)) {
    if (isValidator(schema)) return 'must be a JSON Schema or come from zod 4, and not from zod 3 or zod/mini';
    return Object.values(Object(schema)).some(isValidator) ? 'wrap these fields in z.object()' : undefined;
  }
  try {
    z.toJSONSchema(schema, { io: 'input' });
    return undefined;
  } catch (error) {
    return `${(error as Error).message}, and a model writes only JSON`;
  }
}

const checkedLater = z.unknown().optional();

/** Strict, since a misspelt `alwaysAsks` or `inputSchema` would silently drop a check. */
const fields = z.strictObject({
  name: checkedLater,
  title: checkedLater,
  description: checkedLater,
  inputSchema: checkedLater.superRefine((schema, context) => {
    const problem = problemWith(schema);
    if (problem) context.addIssue(problem);
  }),
  readOnly: z.boolean().optional(),
  openWorld: z.boolean().optional(),
  alwaysAsks: z.boolean().optional(),
  results: z.enum(['trusted', 'untrusted']).optional(),
  preview: checkedLater,
  run: z.custom((run) => typeof run === 'function', 'must be a function, which only code can give'),
} satisfies Record<keyof ToolDefinition, z.ZodType>);

/** Passes the definition on as it is, so that its methods keep their `this`. */
export const toolSchema = z.custom<ToolDefinition<unknown>>().superRefine((tool, context) => {
  for (const { message, path } of fields.safeParse(tool, { error: explainSetting }).error?.issues ?? []) {
    context.addIssue({ code: 'custom', message, path });
  }
});
