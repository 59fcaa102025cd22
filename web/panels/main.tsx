import type { PanelProps } from '../chat/menu.tsx';
import { mountable } from '../chat/mountable.tsx';
import { Histories } from './histories.tsx';
import inbox from './inbox.css?inline';
import { Inbox } from './inbox.tsx';
import list from './list.css?inline';
import { Notes } from './notes.tsx';
import { Permissions } from './permissions.tsx';
import { ENGLISH } from './strings.ts';
import { Tasks } from './tasks.tsx';

const view = mountable(ENGLISH, list, inbox)<PanelProps>;

export const views = {
  history: view(Histories),
  inbox: view(Inbox),
  notes: view(Notes),
  permissions: view(Permissions),
  tasks: view(Tasks),
};
