import { expect, onTestFinished } from 'vitest';
import { followLink, openPage } from '../../support/browser.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { startConsole } from './support.ts';

export async function openConsole(options = {}, browser = {}) {
  const platform = await startConsole(options);
  const { page, problems, ...opened } = await openPage(browser);
  onTestFinished(() => expect(problems).toEqual([]));
  const field = (label) => page.getByLabel(label, { exact: true }).filter({ visible: true });
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const dialog = page.getByRole('dialog');
  return {
    ...platform,
    ...opened,
    page,
    field,
    press,
    dialog,
    follow: (name) => followLink(page, name),
    shows: (words) => page.getByText(words).filter({ visible: true }).first().waitFor(),
    async confirm(name) {
      await press(name);
      await press(name, dialog);
      await dialog.waitFor({ state: 'detached' });
    },
    async signIn(place = '') {
      await page.goto(`${platform.url}/console${place}`);
      await field('Host key').fill(HOST_KEY);
      await press('Sign in');
      await page.getByRole('navigation', { name: 'Console' }).waitFor();
    },
  };
}
