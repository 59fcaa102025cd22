import { describe, expect, it } from 'vitest';
import { startTasks, stepByStep } from './support.ts';

describe('a run is not whole', () => {
  it('if its write was not allowed', async () => {
    const { runOnce } = await startTasks();
    expect(await runOnce('refund_order {"order":7}')).toMatchObject({ status: 'completed', whole: false });
  });

  it('if a tool that its task names is not there, from the first run on', async () => {
    const { runOnce } = await startTasks();
    for (const tool of ['refund_order', 'warehouse__reorder']) {
      expect(await runOnce('Do it', { tools: [tool] })).toMatchObject({ whole: false, missing: [{ source: tool }] });
    }
  });

  it('if the model says that it could not do the work', async () => {
    const { runOnce, model } = await startTasks({ respond: () => '**Not done:** I may not refund.' });
    expect((await runOnce('Refund order 7')).whole).toBe(false);
    expect(model.requests[0].lastUserText).toContain('"Not done:"');
  });

  it('if the app that it used is gone, though the model says nothing, until its prompt changes', async () => {
    const respond = (request) =>
      request.tools.includes('warehouse__check_stock') ? stepByStep(request) : 'All is well.';
    const { create, run, addApp, tasks } = await startTasks({ respond });
    const app = await addApp('Warehouse');
    const task = await create('warehouse__check_stock {}');
    expect((await run(task)).whole).toBe(true);
    await app.uninstall();
    const lacking = { whole: false, missing: [{ source: 'warehouse__check_stock' }] };
    expect([await run(task), await run(task)]).toMatchObject([lacking, lacking]);
    await tasks.update(task.id, { prompt: 'Say hello' });
    expect((await run(task)).whole).toBe(true);
  });

  it('if a call failed, unless a later one made up for it', async () => {
    const run = ({ order }) => (order === 1 ? Promise.reject(new Error('Locked.')) : 'Read.');
    const inputSchema = { type: 'object', required: ['order'] };
    const { runOnce } = await startTasks({
      hostTools: [{ name: 'read', inputSchema, annotations: { readOnlyHint: true }, run }],
    });
    expect((await runOnce('read {"order":1}\nread {"order":2}')).whole).toBe(false);
    expect((await runOnce('read {}\nread {"order":2}')).whole).toBe(true);
  });
});
