import { DAY_MS } from '../../src/util/time.ts';
import type { AppPage, PermissionMode, Permissions, TurnpikeAppElement } from './api.ts';
import type { Fields } from './messages.ts';

const MODES: PermissionMode[] = ['once', '1day', '7days', '14days', '31days'];
const LAUNCH = 'AUTO_LAUNCH';

export type PermissionStore = Pick<TurnpikeAppElement, 'permissions' | 'requestPermission'>;

export function activePermissions({ permissions = {} }: PermissionStore): Permissions {
  const holds = (expiresAt: string | null) => expiresAt === null || Date.parse(expiresAt) > Date.now();
  return Object.fromEntries(Object.entries(permissions).filter(([, { expiresAt }]) => holds(expiresAt)));
}

/** Returns whether the page may open itself. A permission that was granted `once` is used up. */
export function consumeLaunchPermission(permissionStore: PermissionStore): boolean {
  const { [LAUNCH]: held, ...others } = activePermissions(permissionStore);
  if (held?.mode === 'once') permissionStore.permissions = others;
  return held !== undefined;
}

/** Forwards a page's permission requests to the host, one at a time. What the host does not grant is refused. */
export function permissionRequestHandler(
  permissionStore: PermissionStore,
  app: AppPage,
  ended: AbortSignal,
): (request: Fields) => Promise<Fields> {
  let asking = false;

  async function ask(permission: string, wanted: unknown): Promise<PermissionMode | undefined> {
    const named = Array.isArray(wanted) ? wanted.slice(0, MODES.length).filter((mode) => MODES.includes(mode)) : [];
    const options: PermissionMode[] = named.length > 0 ? named : [...MODES];
    asking = true;
    try {
      const mode = await permissionStore.requestPermission?.({ app, permission, options });
      return ended.aborted ? undefined : options.find((option) => option === mode);
    } catch (error) {
      reportError(error);
      return undefined;
    } finally {
      asking = false;
    }
  }

  return async ({ permission, options }) => {
    const refusal = { permission, granted: false, mode: null, expiresAt: null };
    if (typeof permission !== 'string' || !/^[A-Z][A-Z0-9_]{0,63}$/.test(permission)) return refusal;
    const held = activePermissions(permissionStore)[permission];
    if (held) return { permission, granted: true, mode: held.mode, expiresAt: held.expiresAt };
    const mode = asking ? undefined : await ask(permission, options);
    if (!mode) return refusal;

    const now = new Date();
    const expiresAt = mode === 'once' ? null : new Date(+now + Number.parseInt(mode, 10) * DAY_MS).toISOString();
    if (expiresAt || permission === LAUNCH) {
      permissionStore.permissions = {
        ...permissionStore.permissions,
        [permission]: { mode, grantedAt: now.toISOString(), expiresAt },
      };
    }
    return { permission, granted: true, mode, expiresAt };
  };
}
