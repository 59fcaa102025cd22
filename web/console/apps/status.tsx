import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { api, ConflictError, isOperator } from '../api.ts';
import { Confirm } from '../parts/dialog.tsx';
import { StoredValue } from '../parts/edit-form.tsx';
import { DefinitionList } from '../parts/facts.tsx';
import type { AppTabProps } from './tab-props.ts';

type AppStatus = RegisteredApp['status'];
type Transition = [label: string, to: AppStatus, effect: string];

const PUBLISH: Transition = ['Publish', 'published', 'Any tenant can then install it, with its production URLs.'];
const SUSPEND: Transition = [
  'Suspend',
  'suspended',
  'Calls to it stop at once. Its installations and grants are kept.',
];
const TO_DRAFT: Transition = ['Return to draft', 'draft', 'It then serves only its developer’s tests.'];

const TRANSITIONS: Record<'operator' | 'developer', Partial<Record<AppStatus, Transition[]>>> = {
  operator: {
    draft: [SUSPEND, PUBLISH],
    in_review: [SUSPEND, TO_DRAFT, PUBLISH],
    published: [SUSPEND],
    suspended: [TO_DRAFT, PUBLISH],
  },
  developer: {
    draft: [
      ['Submit for review', 'in_review', 'The operator can then publish it, as it is now. You can go on testing.'],
    ],
    in_review: [['Withdraw', 'draft', 'It leaves the operator’s queue, and is a draft again.']],
  },
};

/** What a review covers: each field as `if_unchanged` names it, with its label and its value. */
const reviewOf = ({ name, production, redirect_uris, scopes }: RegisteredApp) =>
  [
    ['name', 'Name', name],
    ['production.mcp_url', 'MCP URL', production.mcp_url],
    ['production.webhook_url', 'Webhook URL', production.webhook_url],
    ['production.app_url', 'App URL', production.app_url],
    ['redirect_uris', 'Redirect URIs', redirect_uris],
    ['scopes', 'Scopes', scopes],
  ] as const;

export function StatusActions({ app, route, save, reload }: AppTabProps & { reload(): void }) {
  const review = reviewOf(app);
  async function move(status: AppStatus) {
    if (!isOperator()) return api('PUT', `${route}/review`, { in_review: status !== 'draft' }).then(reload);
    // A suspension is a brake, so no other change holds it up.
    if (status === 'suspended') return save({ status }, {});
    const covered = status === 'published' ? review.map(([field, , value]) => [field, value ?? null]) : [];
    await save({ status }, { status: app.status, ...Object.fromEntries(covered) }).catch((error) => {
      if (!(error instanceof ConflictError)) throw error;
      reload();
      const labels = Object.keys(error.current).map((path) => review.find(([field]) => field === path)?.[1] ?? path);
      throw new Error(`Not done, because someone else has changed its ${labels.join(', ')}. Review it again.`);
    });
  }
  const shown = review.map(([field, label, value]) => [label, <StoredValue key={field} value={value} />]);
  return TRANSITIONS[isOperator() ? 'operator' : 'developer'][app.status]?.map(([label, to, effect]) => (
    <Confirm
      key={label}
      label={label}
      title={`${label}?`}
      look={to === 'suspended' ? 'danger' : to === 'draft' ? 'plain' : 'primary'}
      action={() => move(to)}
      details={to === 'published' && <DefinitionList of={Object.fromEntries(shown)} />}
    >
      {effect}
    </Confirm>
  ));
}
