import { z } from 'zod';
import type { Turns } from '../../agent/turn/turns.ts';
import { reportSchema } from '../../protocol/tasks.ts';
import { visitorIdSchema } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import type { Authority } from './authority.ts';
import { reportOf } from './report.ts';

export const stepRequestSchema = z.strictObject({
  visitor_id: z.string().trim().pipe(visitorIdSchema),
  prompt: z.string().trim().min(1),
});

export const stepSchema = reportSchema.omit({ error: true }).extend({ chat_id: z.string() });

export type WorkflowStep = z.output<typeof stepSchema>;

/** One turn for the host's own workflow, with read-only tools and none from apps. `onHangUp` gets a way to stop it. */
export async function runWorkflowStep(
  { turns, authority }: { turns: Turns; authority: Authority },
  tenantId: string,
  { visitor_id, prompt }: z.output<typeof stepRequestSchema>,
  onHangUp: (stop: () => void) => void,
  traceparent?: string | string[],
): Promise<WorkflowStep> {
  const channel = 'workflow';
  const { visitor } = await authority({ tenantId, id: visitor_id }, { channel });
  const unattended = { namedTools: [], missing: [], withheld: [], titles: new Map() };
  const message = { text: prompt };
  const live = await turns.start(visitor, { chatId: newId('step'), channel, message, unattended, traceparent });
  onHangUp(() => live.stop());
  await live.finished;
  const { error, ...report } = reportOf(live.events, unattended).report;
  const step = { ...report, chat_id: live.chatId };
  if (error) throw new TurnpikeError('step_failed', error.message, { details: { cause: error.code, ...step } });
  return step;
}
