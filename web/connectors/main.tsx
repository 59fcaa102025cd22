import { mountable } from '../chat/mountable.tsx';
import list from '../panels/list.css?inline';
import { ConnectCard } from './card.tsx';
import connectors from './connectors.css?inline';
import { Connections } from './panel.tsx';
import { Reconnect } from './reconnect.tsx';
import { ENGLISH } from './strings.ts';

const view = mountable(ENGLISH, list, connectors);

export const views = {
  card: view(ConnectCard),
  connections: view(Connections),
  reconnect: view(Reconnect),
};
