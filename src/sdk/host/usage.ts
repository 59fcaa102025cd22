import type { Activity, Health, Period } from '../../platform/usage/activity.ts';
import type { Budget } from '../../platform/usage/budgets.ts';
import type { Overview } from '../../platform/usage/overview.ts';
import type { Problem } from '../../platform/usage/problems.ts';
import type { UnmarkedTools } from '../../platform/usage/unmarked.ts';
import type { DayUsage } from '../../platform/usage/usage.ts';
import { api, type Guarded, type Send } from './connection.ts';
import { type ListOptions, list, withQuery } from './list.ts';

type Budgets = Budget & { in_force: Budget };

export function activityClient(send: Send) {
  return {
    /** Turns, errors, latency, tokens and cost over time, for all tenants together. */
    activity: (query: { period?: Period } = {}) => send<Activity>('GET', withQuery(api`/activity`, query)),
    /** Costs, ratings and what went wrong for whom, for all tenants together. */
    overview: (query: { period?: Period } = {}) => send<Overview>('GET', withQuery(api`/overview`, query)),
    /** How models and sources did in the last hour. */
    health: () => send<Health>('GET', api`/health`),
    /** The tools whose unmarked results made calls ask in the last seven days, with the most cards first. */
    unmarkedTools: () => send<UnmarkedTools>('GET', api`/unmarked-tools`),
  };
}

/** Days are dates in UTC, such as 2027-01-31. */
export function usageClient(send: Send, tenant: string) {
  return {
    usage: (query: { since?: string; visitor_id?: string } = {}) =>
      send<{ data: DayUsage[] }>('GET', withQuery(`${tenant}/usage`, query)),
    usageByVisitor: (query?: ListOptions & { day?: string }) => list<DayUsage>(send, `${tenant}/usage/visitors`, query),
    /** The most frequent refusals and failed turns. */
    problems: (query: { period?: Period } = {}) =>
      send<{ data: Problem[] }>('GET', withQuery(`${tenant}/problems`, query)),
    budget: () => send<Budgets>('GET', `${tenant}/budget`),
    /** Replaces all budgets. One that is left out goes back to the operator's. */
    setBudget: (budget: Partial<Budget>) => send<Budgets>('PUT', `${tenant}/budget`, budget),
    /** Changes the budgets that it names, and keeps the others. */
    updateBudget: (changes: Partial<Budget> & Guarded) => send<Budgets>('PATCH', `${tenant}/budget`, changes),
  };
}
