import { TurnpikeError } from '../util/errors.ts';
import { cut } from '../util/text.ts';
import type { Model } from './model.ts';

type Models = readonly [Model, ...Model[]];

/** The models in failover order, with the requested one first. */
export function chooseModels(models: Models, name: string | undefined): Models {
  if (name === undefined) return models;
  const wanted = name.trim().toLowerCase();
  const chosen = models.find(({ id, aliases }) => [id, ...aliases].some((known) => known.toLowerCase() === wanted));
  if (chosen) return [chosen, ...models.filter((model) => model !== chosen)];
  const known = models.map(({ id }) => id).join(', ');
  throw new TurnpikeError(
    'unknown_model',
    `There is no model ${JSON.stringify(cut(name, 80))}. Choose from: ${known}.`,
  );
}
