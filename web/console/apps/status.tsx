import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Button } from '../../ui/controls.tsx';
import { api, ConflictError, isOperator } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Reviewed, reviewOf } from './review.tsx';
import type { AppTabProps } from './tab-props.ts';

type AppStatus = RegisteredApp['status'];

interface Transition {
  label: string;
  to: AppStatus;
  effect: string;
  /** A text that goes to the other party. */
  note?: { label: string; hint: string; required?: true };
}

const REASON = { label: 'Reason', hint: 'The developer will see this.' };
const PUBLISH: Transition = {
  label: 'Publish',
  to: 'published',
  effect: 'Any tenant can then install it, with its production URLs.',
};
const SUSPEND: Transition = {
  label: 'Suspend',
  to: 'suspended',
  effect: 'Calls to it stop at once. Its installations and grants are kept.',
  note: REASON,
};
const TO_DRAFT: Transition = {
  label: 'Return to draft',
  to: 'draft',
  effect: 'It then serves only its developer’s tests.',
  note: { ...REASON, required: true },
};
const SUBMIT: Transition = {
  label: 'Submit for review',
  to: 'in_review',
  effect: 'The operator can then publish it, as it is now. You can go on testing.',
  note: { label: 'Summary for the reviewer', hint: 'What it does, why it needs its scopes, and how to try it.' },
};
const WITHDRAW: Transition = {
  label: 'Withdraw',
  to: 'draft',
  effect: 'It leaves the operator’s queue, and is a draft again.',
};

const TRANSITIONS: Record<'operator' | 'developer', Partial<Record<AppStatus, Transition[]>>> = {
  operator: {
    draft: [SUSPEND, PUBLISH],
    in_review: [SUSPEND, TO_DRAFT, PUBLISH],
    published: [SUSPEND],
    suspended: [TO_DRAFT, PUBLISH],
  },
  developer: { draft: [SUBMIT], in_review: [WITHDRAW] },
};

export function StatusActions({ app, route, save, reload }: AppTabProps) {
  const review = reviewOf(app);
  async function move(status: AppStatus, note = '') {
    if (!isOperator())
      return api('PUT', `${route}/review`, { in_review: status !== 'draft', summary: note }).then(reload);
    const changes = { status, status_reason: note };
    // A suspension is a brake, so no other change holds it up.
    if (status === 'suspended') return save(changes, {});
    const covered = status === 'published' ? review.map(([field, , value]) => [field, value ?? null]) : [];
    await save(changes, { status: app.status, ...Object.fromEntries(covered) }).catch((error) => {
      if (!(error instanceof ConflictError)) throw error;
      reload();
      const labels = Object.keys(error.current).map((path) => review.find(([field]) => field === path)?.[1] ?? path);
      throw new Error(`Not done, because someone else has changed its ${labels.join(', ')}. Review it again.`);
    });
  }
  return TRANSITIONS[isOperator() ? 'operator' : 'developer'][app.status]?.map(({ label, to, effect, note }) => (
    <Dialog
      key={label}
      label={label}
      title={`${label}?`}
      look={to === 'suspended' ? 'danger' : to === 'draft' ? 'plain' : 'primary'}
    >
      {(close) =>
        to === 'in_review' && Object.keys(app.production).length === 0 ? (
          <p>
            Customers would get nothing from this app yet. First save a URL under{' '}
            <a href={`#${route}/production`} onClick={close}>
              Production
            </a>
            .
          </p>
        ) : (
          <Form
            submit={label}
            look={to === 'suspended' ? 'danger' : 'primary'}
            onSubmit={(fields) => move(to, fields.note).then(close)}
            extraActions={
              <Button autofocus={!note} onClick={close}>
                Cancel
              </Button>
            }
          >
            <p>{effect}</p>
            {(to === 'published' || to === 'in_review') && <Reviewed app={app} />}
            {note && (
              <Field
                {...note}
                name="note"
                rows={3}
                maxLength={2000}
                value={to === 'in_review' ? app.review_summary : ''}
              />
            )}
          </Form>
        )
      }
    </Dialog>
  ));
}
