import { useState } from 'preact/hooks';
import { Button, Callout } from '../../ui/controls.tsx';
import { api, current } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { EditForm } from '../parts/edit-form.tsx';
import { Copyable, DefinitionList } from '../parts/facts.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Section } from '../parts/page.tsx';
import { ReviewNote } from './review-note.tsx';
import type { AppTabProps } from './tab-props.ts';

const copyable = (values: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(values).map(([label, text]) => [label, <Copyable key={label} label={label} text={text} />]),
  );

export function Secrets({ of, onDone }: { of: Record<string, string>; onDone(): void }) {
  return (
    <div class="form">
      <Callout tone="warning">A secret is shown only this once. Store it now.</Callout>
      <DefinitionList of={copyable(of)} />
      <div class="row">
        <Button look="primary" ref={(button: HTMLButtonElement | null) => button?.focus()} onClick={onDone}>
          Done
        </Button>
      </div>
    </div>
  );
}

function Regenerate({ label, route, field }: { label: string; route: string; field: string }) {
  const [secret, setSecret] = useState<string>();
  const renew = async () => setSecret((await api<Record<string, string>>('POST', route))[field]);
  return (
    <Dialog label={`Regenerate ${label.toLowerCase()}`} title={label} onClose={() => setSecret(undefined)}>
      {(close) =>
        secret ? (
          <Secrets of={{ [label]: secret }} onDone={close} />
        ) : (
          <Form
            submit="Regenerate"
            look="danger"
            onSubmit={renew}
            extraActions={
              <Button autofocus onClick={close}>
                Cancel
              </Button>
            }
          >
            <p>The present secret stops working at once, in production too.</p>
          </Form>
        )
      }
    </Dialog>
  );
}

/** Checkboxes for the host's scopes, or a text field if the host lists none. */
function Scopes({ chosen }: { chosen: string[] }) {
  const offered = Object.entries(current.session?.scopes ?? {});
  const hint = 'The most that the app may ask for. A new one needs each tenant’s consent.';
  if (offered.length === 0) {
    return <Field label="Scopes" name="scopes" value={chosen.join(' ')} placeholder="READ_ORDERS" hint={hint} />;
  }
  return (
    <fieldset class="field">
      <legend>Scopes</legend>
      {offered.map(([scope, meaning]) => (
        <label key={scope} class="choice">
          <input type="checkbox" name="scopes" value={scope} defaultChecked={chosen.includes(scope)} />
          <code>{scope}</code>
          <span class="muted">{meaning}</span>
        </label>
      ))}
      <p class="muted">{hint}</p>
    </fieldset>
  );
}

export function Access({ app, route, save, reload }: AppTabProps) {
  const issuer = current.session?.issuer ?? '';
  const read = ({ redirect_uris = '' }, data: FormData) => ({
    redirect_uris: redirect_uris.match(/\S+/g) ?? [],
    scopes: data.getAll('scopes').flatMap((text) => String(text).match(/[^\s,]+/g) ?? []),
  });
  return (
    <>
      <Section title="Credentials" about="Your server needs these to verify the token on each request.">
        <DefinitionList
          of={copyable({ 'Client ID': app.client_id, Issuer: issuer, Keys: `${issuer}/api/v1/oauth/jwks` })}
        />
        <div class="row">
          <Regenerate label="Client secret" route={`${route}/secret`} field="client_secret" />
          <Regenerate label="Webhook secret" route={`${route}/webhook-secret`} field="webhook_secret" />
        </div>
      </Section>
      <Section title="OAuth" about="How a tenant’s owner installs the app, and what they agree to.">
        <EditForm stored={app} read={read} save={save} reload={reload}>
          <ReviewNote app={app} />
          <Field
            label="Redirect URIs"
            name="redirect_uris"
            rows={3}
            value={app.redirect_uris.join('\n')}
            placeholder="https://app.example.com/oauth/callback"
            hint="One on each line. They are matched exactly."
          />
          <Scopes chosen={app.scopes} />
        </EditForm>
      </Section>
    </>
  );
}
