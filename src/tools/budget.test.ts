import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { shareFairly } from './budget.ts';

const budget = { offeredTools: 48, offeredBytes: 96 * 1024 };
const bytesOf = (tools) => tools.reduce((sum, { bytes }) => sum + bytes, 0);

const app = (min, max) =>
  fc.array(
    fc.integer({ min, max }).map((bytes) => ({ bytes })),
    { maxLength: 32 },
  );
const tenant = fc.array(fc.oneof(app(50, 500), app(50, 9000), app(8000, 9000)), { maxLength: 60, size: 'medium' });
const crowded = fc.array(app(8000, 9000), { minLength: 12, maxLength: 20 });
const tenants = fc.oneof(
  tenant,
  fc.tuple(crowded, tenant).map((both) => both.flat()),
);
const forAnyTenant = (check) => fc.assert(fc.property(tenants, check), { seed: 48, numRuns: 300 });

describe('a fair share', () => {
  it('keeps within the budget, and leaves out no tool that would still fit', () => {
    forAnyTenant((apps) => {
      const placed = shareFairly(apps, budget);
      const room = budget.offeredBytes - bytesOf([...placed]);
      expect(Math.min(room, budget.offeredTools - placed.size)).toBeGreaterThanOrEqual(0);
      const fitting = apps.flat().filter((tool) => !placed.has(tool) && tool.bytes <= room);
      expect(placed.size < budget.offeredTools ? fitting : []).toEqual([]);
    });
  });

  it('gives each of n apps its first tools up to an nth of the budget, whatever the others list', () => {
    forAnyTenant((apps) => {
      const placed = shareFairly(apps, budget);
      const due = apps.flatMap((tools) =>
        tools.filter(
          (_, at) =>
            (at + 1) * apps.length <= budget.offeredTools &&
            bytesOf(tools.slice(0, at + 1)) * apps.length <= budget.offeredBytes,
        ),
      );
      expect(due.filter((tool) => !placed.has(tool))).toEqual([]);
    });
  });
});
