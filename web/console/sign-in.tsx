import { current, signIn } from './api.ts';
import { Field, Form } from './parts/form.tsx';
import { Page } from './parts/page.tsx';

export function Brand() {
  return (
    <span class="brand">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M7 18V9M5 12l14-5" />
      </svg>
      Turnpike
    </span>
  );
}

/** A sign-in link needs a click, so that a mail scanner cannot use it up, nor another site replace the session. */
export function SignIn({ link }: { link?: string }) {
  return (
    <main class="sign-in">
      <Brand />
      <div class="section">
        {link ? (
          <Page key="link" title="Developer console" about="This link signs you in to your apps. It works once.">
            <Form submit="Continue" done="" onSubmit={() => signIn({ link }).then(() => location.replace('#/apps'))} />
          </Page>
        ) : (
          <Page title="Sign in" about="The key is exchanged for a session. This page does not keep it.">
            <Form submit="Sign in" done="" onSubmit={({ host_key = '' }) => signIn({ host_key })}>
              <Field label="Host key" name="host_key" type="password" required />
            </Form>
          </Page>
        )}
      </div>
      {!link && (
        <p class="muted">
          {current.session && !current.expired ? (
            <a href="#/apps">Back to your apps</a>
          ) : (
            'Developing an app? Get a new link from the product that you build for.'
          )}
        </p>
      )}
    </main>
  );
}
