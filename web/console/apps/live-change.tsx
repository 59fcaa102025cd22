import { useId, useState } from 'preact/hooks';
import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Button } from '../../ui/controls.tsx';
import { isOperator } from '../api.ts';
import type { Values } from '../parts/edit-form.tsx';

const WITHOUT_URL = {
  mcp_url: 'Customers lose the app’s tools.',
  webhook_url: 'The app gets no more events.',
  app_url: 'Customers can no longer open the app’s page.',
};
const WITHOUT_ITEM = {
  redirect_uris: 'Installs and sign-ins that use a removed redirect URI fail.',
  scopes: 'The app loses each removed scope, in every tenant.',
};

/** What customers of a published app would lose by these changes. */
function lossesFrom(app: RegisteredApp, changes: Values): string[] {
  if (app.status !== 'published') return [];
  const urls = Object.entries((changes.production ?? {}) as Record<keyof typeof WITHOUT_URL, string>);
  const lostUrls = (urls as [keyof typeof WITHOUT_URL, string][]).flatMap(([name, url]) => {
    if (!app.production[name] || app.production[name] === url.trim()) return [];
    if (!url.trim()) return WITHOUT_URL[name];
    return name === 'mcp_url' && isOperator() ? 'Calls go to the new MCP URL, and every Always allow for it ends.' : [];
  });
  const lostItems = (['redirect_uris', 'scopes'] as const).filter((list) =>
    app[list].some((item) => (changes[list] as string[] | undefined)?.includes(item) === false),
  );
  return [...lostUrls, ...lostItems.map((list) => WITHOUT_ITEM[list])];
}

/** `confirm` resolves at once for a harmless change. For any other it opens `dialog`, and rejects if that is cancelled. */
export function useLiveChange() {
  const [asked, setAsked] = useState<{ losses: string[]; answer(confirmed: boolean): void }>();
  const id = useId();
  async function confirm(app: RegisteredApp, changes: Values): Promise<void> {
    const losses = lossesFrom(app, changes);
    if (losses.length === 0) return;
    const confirmed = await new Promise<boolean>((answer) => setAsked({ losses, answer }));
    setAsked(undefined);
    if (!confirmed) throw new Error('Nothing was saved.');
  }
  const dialog = asked && (
    <dialog
      ref={(element) => void (element?.open || element?.showModal())}
      aria-labelledby={id}
      onClose={() => asked.answer(false)}
    >
      <h2 id={id}>Change a published app?</h2>
      <div class="form">
        <p>
          This takes effect at once. {asked.losses.join(' ')} {!isOperator() && 'Only the operator can undo it.'}
        </p>
        <div class="row">
          <Button look="danger" onClick={() => asked.answer(true)}>
            Save anyway
          </Button>
          <Button autofocus onClick={() => asked.answer(false)}>
            Cancel
          </Button>
        </div>
      </div>
    </dialog>
  );
  return { confirm, dialog };
}
